"""A cable's way back: it is put into service, and watched for a while."""

from __future__ import annotations

from .....module_utils._core.durations import MINUTE
from ...._ledger.records import Entry, Mark, Outcome, Stage, Work, fault_key
from .. import attempts, faults, parts, people, removal, rules, tickets
from ..wording import described
from . import isolating
from .cable import Cable

_DOWN = "No link has come up."


def notice_if_put_back(cable: Cable) -> None:
    """Also in a pause or under a hold, or its ticket would go on calling a link in use safe to unplug.

    A switch that has rebooted looks the same as a person, and gets the same respect.
    """
    draft, case, seen = cable.draft, cable.case, cable.sighting
    if case.stage is not Stage.WAITING or not cable.is_fresh or not seen.is_up or seen.is_isolated:
        return
    mark = Mark(draft.now, people.BY_RESUME, "put back by somebody else")
    excused = dict.fromkeys(map(fault_key, case.faults), mark)
    draft.revise(case.serial, acknowledged={**excused, **cable.subject.acknowledged})
    draft.update(case, removed_at=None)
    text = "The link is in service again: somebody has put it back, or its switch has rebooted."
    tickets.comment(draft, case, text)
    _start(cable, text)


def start_if_called_repaired(cable: Cable) -> bool:
    if why := _why_called_repaired(cable):
        _start(cable, why)
    return why is not None


def restore(cable: Cable) -> None:
    """Also for a link that was never out, since that makes the fabric's check forget its old errors."""
    draft, case = cable.draft, cable.case
    tried = [each for each in attempts.of(case, [Work.RESTORE]) if each.started_at >= case.since]
    if tried and tried[-1].outcome is Outcome.DONE:
        draft.update(case, removed_at=None)
        draft.move(case, Stage.RETESTING, draft.settings.link_probation + draft.settings.retest_timeout, "its trial")
    elif tried and rules.is_under_way(tried[-1], draft.settings.fix_timeout, draft.now):
        cable.wait("the restoration")
    elif tried and rules.is_overdue(case, draft.now):
        _fail(cable, f"It could not be put back. {tried[-1].detail}".strip())
    elif cable.sighting.is_isolated and not cable.is_out_by_us:
        if attempts.of(case, [Work.RESTORE]) and rules.is_overdue(case, draft.now):
            _fail(cable, "We have put it back, but the subnet manager or a person keeps it out.")
        else:
            cable.wait(removal.PERSON)
    elif cable.is_out_by_us and not draft.settings.isolate:
        cable.wait(isolating.SWITCH)
    elif draft.can_order(Work.RESTORE) and (not tried or draft.now >= attempts.last_heard(tried[-1]) + MINUTE):
        draft.order(case, Work.RESTORE, "Putting it on trial, with its old errors forgotten.")


def judge(cable: Cable) -> None:
    draft, seen = cable.draft, cable.sighting
    restored_at = attempts.last_heard(attempts.of(cable.case, [Work.RESTORE])[-1])
    is_over = cable.is_fresh and seen.is_known and seen.seen_at >= restored_at + draft.settings.link_probation
    if cable.is_fresh and cable.faults:
        faults.add(draft, cable.case, cable.faults)
        _fail(cable, f"{described(cable.faults)}.")
    elif is_over and seen.is_up:
        _pass(cable)
    elif is_over:
        _fail(cable, _DOWN)
    elif rules.is_overdue(cable.case, draft.now):
        _fail(cable, "The fabric could not be checked during its trial.")


def _why_called_repaired(cable: Cable) -> str | None:
    case, host, marks = cable.case, cable.host_case, cable.marks
    if case.is_held:
        return "A person has released it."
    if all(marks) and any(mark and mark.at > (case.repaired_at or 0) for mark in marks):
        return "A person has acknowledged its faults."
    if not cable.sighting.hosts:
        return "Its ticket is closed." if tickets.is_closed(cable.draft, case) else None
    if host is None:
        return "Its host is in service again." if cable.is_out_by_us else None
    is_host_repaired = host.stage is Stage.RETESTING and host.since > (case.repaired_at or case.opened_at)
    return "Its host is to be retested." if is_host_repaired else None


def _start(cable: Cable, why: str) -> None:
    draft, case = cable.draft, cable.case
    draft.note(case, Entry.DECISION, "retesting", f"{why} It stays in if it passes a trial.")
    draft.update(case, is_held=False, repaired_at=draft.now)
    draft.move(case, Stage.RETURNING, draft.settings.retest_timeout)


def _pass(cable: Cable) -> None:
    draft, case = cable.draft, cable.case
    _compare_parts(cable)
    is_erring = any(fault_key(found.finding) in cable.subject.acknowledged for found in cable.sighting.findings)
    # 9. Nobody has called such a link repaired, and a few quiet minutes do not show that it is.
    was_put_back = any(mark and mark.by == people.BY_RESUME for mark in cable.marks)
    if is_erring or was_put_back:
        draft.close(case, "left in service by a person")
        return
    tickets.withdraw(draft, case, f"{cable.sighting.name} has passed its trial, and is in service.")
    draft.close(case, "passed its trial")


def _fail(cable: Cable, seen: str) -> None:
    draft, case = cable.draft, cable.case
    if not cable.is_out_by_us and all(mark and mark.by != people.BY_RESUME for mark in cable.marks):
        # The only end for a cable that has been removed for good.
        cable.close("acknowledged")
        return
    _compare_parts(cable)
    draft.note(case, Entry.RESULT, "still faulty", f"It has failed its trial. {seen}", is_news=True)
    tickets.reopen(draft, case, f"{cable.sighting.name} is not well yet. {seen}")
    draft.move(case, Stage.WAITING if cable.is_out_by_us else Stage.NOTED, waiting_for=isolating.waiting_for(cable))


def _compare_parts(cable: Cable) -> None:
    if cable.case.ticket and not cable.case.incident:
        parts.compare_read(cable.draft, cable.case, cable.subject.parts)
