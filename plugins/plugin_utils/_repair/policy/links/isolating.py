"""Ask for a bad cable's repair, and put it to the fabric's guard if our own rules let it go."""

from __future__ import annotations

from .....module_utils._core.durations import HOUR, MINUTE
from .....module_utils._core.wording import counted
from ...._ledger.records import Kind, Outcome, Stage, Work
from .. import attempts, incidents, removal, rules, tickets
from ..draft import Draft
from .cable import Cable

SWITCH = "heal_isolate"
_RESEAT = "Clean and reseat both ends of the cable."
_REPLACE = "Replace the cable, with its transceivers."
_COOL = "Check the airflow at both ends, and replace the hot transceiver if that is good."
_ASK_THE_GUARD_EVERY = 15 * MINUTE


def ask(cable: Cable) -> None:
    draft, case = cable.draft, cable.case
    if cable.sighting.hosts:
        return
    if case.incident:
        switch = incidents.bond_of(case.incident)[1]
        size = sum(other.incident == case.incident for other in draft.cases.values())
        request = f"Check the switch {switch}, with its power and its cooling, before any one cable."
        tickets.ask(draft, case, request, title=f"{counted(size, 'bad link')}: switch {switch}")
    else:
        tickets.ask(draft, case, _request(cable))


def waiting_for(cable: Cable) -> str:
    return "its host's repair" if cable.sighting.hosts else tickets.waiting_for(cable.draft, cable.case)


def try_to_isolate(cable: Cable) -> None:
    draft = cable.draft
    if obstacle := _obstacle(cable):
        cable.wait(obstacle)
    elif draft.can_order(Work.ISOLATE):
        draft.order(cable.case, Work.ISOLATE, f"Taking it out, if the fabric's guard agrees: {cable.case.reason}.")
        draft.update(cable.case, removed_at=draft.now)
        draft.move(cable.case, Stage.DRAINING, draft.settings.fix_timeout, "the isolation")


def follow(cable: Cable) -> None:
    """After a kill or a failure, only the fabric can tell whether the link is out: a rollback can fail too."""
    draft, seen, attempt = cable.draft, cable.sighting, attempts.of(cable.case, [Work.ISOLATE])[-1]
    is_certain = attempt.outcome in (Outcome.DONE, Outcome.REFUSED)
    if not is_certain and not cable.is_fresh:
        return
    if attempt.outcome is Outcome.STARTED:
        if rules.is_under_way(attempt, draft.settings.fix_timeout, seen.seen_at):
            return
        outcome = Outcome.DONE if seen.is_isolated else Outcome.REFUSED
        attempts.end(draft, cable.case, attempt, outcome, "The run that began it gave no result.")
    is_out = attempt.outcome is Outcome.DONE if is_certain else seen.is_isolated
    if is_out:
        draft.move(cable.case, Stage.WAITING, waiting_for=waiting_for(cable))
    else:
        draft.update(cable.case, removed_at=None)
        draft.move(cable.case, Stage.NOTED, waiting_for=_obstacle(cable) or "")


def is_host_out_and_idle(cable: Cable) -> bool:
    """11. A host is drained before its port is disabled. Its evidence is saved by then, and no retest is under way."""
    host = cable.host_case
    return host is not None and host.stage is Stage.WAITING and host.is_idle and not (host.is_held or host.incident)


def _obstacle(cable: Cable) -> str | None:
    draft, case = cable.draft, cable.case
    refusals = attempts.in_vain(case, [Work.ISOLATE])
    if refusals and not attempts.may_retry(case, [Work.ISOLATE], draft.now, _ASK_THE_GUARD_EVERY):
        return f"the fabric's guard to let it go. {refusals[0].detail}".strip()
    if cable.sighting.is_isolated or case.incident or not (cable.is_indicted and cable.is_fresh):
        return waiting_for(cable)
    if cable.sighting.hosts and not is_host_out_and_idle(cable):
        return "its host to be drained and idle"
    if not draft.settings.isolate:
        return SWITCH
    if rules.is_tripped(draft.controls):
        return removal.BREAKER
    # One at a time, and none after a rollback, or each bad link in turn would upset the routes twice.
    if failed := _other_link(draft, Outcome.FAILED):
        return f"a person, since the isolation of {failed} failed"
    if started := _other_link(draft, Outcome.STARTED):
        return f"the isolation of {started}"
    if not rules.fits_the_hour(_taken_out_in_the_last_hour(draft), 1, draft.settings.max_per_hour):
        return "room in heal_max_per_hour"
    return None


def _other_link(draft: Draft, outcome: Outcome) -> str | None:
    """One whose last change is an isolation with this outcome."""
    for serial, case in draft.cases.items():
        changes = attempts.of(case, [Work.ISOLATE, Work.RESTORE])[-1:]
        if any(change.work is Work.ISOLATE and change.outcome is outcome for change in changes):
            return draft.subjects[serial].name
    return None


def _taken_out_in_the_last_hour(draft: Draft) -> int:
    cables = [serial for serial, subject in draft.subjects.items() if subject.kind is Kind.CABLE]
    cases = [case for serial in cables for case in (*draft.past(serial), draft.cases.get(serial)) if case]
    return sum(made.started_at > draft.now - HOUR for case in cases for made in attempts.made(case, [Work.ISOLATE]))


def _request(cable: Cable) -> str:
    case, draft = cable.case, cable.draft
    if case.faults and "transceiver" in case.faults[0].code:
        return _COOL
    since = max(draft.now - draft.settings.repeat_window, cable.subject.history_since)
    repairs = [each.repaired_at for each in (*draft.past(case.serial), case) if each.repaired_at is not None]
    return _REPLACE if any(repaired_at > since for repaired_at in repairs) else _RESEAT
