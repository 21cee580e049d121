"""Open a case for a bad cable, and make one incident of many on one switch. This goes on in a pause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .....module_utils._core.wording import counted
from ...._ledger.records import Entry, Kind, Purpose, Stage, Subject, fault_key
from ...._report.text import stamp
from ...observations import Observations
from .. import faults, parts, rules
from ..draft import Draft
from ..incidents import SWITCH
from ..people import BY_RESUME, is_acknowledgement_over
from ..wording import cause_of
from . import trial
from .cable import Cable


def detect(draft: Draft, observations: Observations) -> list[Cable]:
    """Return the cables that have a case, the longest wait first."""
    cables = _in_scope(draft, observations)
    for cable in cables:
        _enter(cable)
        if cable.is_fresh:
            _end_acknowledgements(cable)
            _note_faults(cable)
    with_cases = sorted((cable for cable in cables if cable.has_case), key=lambda cable: cable.case.opened_at)
    for cable in with_cases:
        trial.notice_if_put_back(cable)
    _correlate(draft, with_cases)
    return with_cases


def _in_scope(draft: Draft, observations: Observations) -> list[Cable]:
    """A link between switches concerns every host, so a pass under `--limit` leaves it alone."""
    names = {server.name for server in observations.servers}
    is_whole = len(names) >= observations.fleet_size
    serials = {draft.subjects[serial].name: serial for serial in draft.cases}
    return [
        Cable(draft, link, serials.get(link.hosts[0]) if link.hosts else None)
        for link in observations.links or ()
        if (link.hosts[0] in names if link.hosts else is_whole)
    ]


def _enter(cable: Cable) -> None:
    draft, seen = cable.draft, cable.sighting
    draft.subjects.setdefault(seen.serial, Subject(seen.serial, Kind.CABLE, seen.name))
    draft.revise(seen.serial, name=seen.name, host=seen.hosts[0] if seen.hosts else None)
    parts.take_in(draft, seen.serial, seen.details, seen.parts)


def _end_acknowledgements(cable: Cable) -> None:
    seen = cable.sighting
    present = {fault_key(found.finding) for found in seen.findings}
    present.update(map(fault_key, cable.case.faults if cable.has_case else ()))
    kept = {}
    for key, mark in cable.subject.acknowledged.items():
        # The errors of a link that somebody has put back are gone only because its trial forgot them.
        is_gone = seen.is_known and key not in present and mark.by != BY_RESUME
        if not is_acknowledgement_over(mark, is_gone, seen.seen_at, cable.draft.now):
            kept[key] = mark
    cable.draft.revise(seen.serial, acknowledged=kept)


def _note_faults(cable: Cable) -> None:
    found = cable.faults
    # A host's link needs a case of its own only to be taken out.
    if not cable.has_case and found and (cable.is_indicted or not cable.sighting.hosts):
        fields = {"parts_before": cable.subject.parts, "last_seen_at": cable.sighting.seen_at}
        cable.draft.open(cable.subject, Purpose.REPAIR, cause_of(found[0]), **fields)
    if cable.has_case and cable.case.stage is Stage.NOTED:
        faults.add(cable.draft, cable.case, found)


def _correlate(draft: Draft, cables: Sequence[Cable]) -> None:
    by_switch = defaultdict(list)
    for cable in cables:
        for switch in () if cable.sighting.hosts else cable.sighting.switches:
            by_switch[switch].append(cable)
    for switch, members in sorted(by_switch.items(), key=lambda item: (-len(item[1]), item[0])):
        stem = f"{SWITCH} {switch}@links "
        running = next((each.case.incident for each in members if (each.case.incident or "").startswith(stem)), None)
        recent = [each for each in members if draft.now - each.case.opened_at <= draft.settings.incident_window]
        loose = [each for each in recent if not each.case.incident and not each.case.ticket]
        if loose and (running or rules.is_incident(loose, draft.settings)):
            _enlist(draft, loose, switch, running or stem + stamp(draft.now))


def _enlist(draft: Draft, members: Sequence[Cable], switch: str, incident: str) -> None:
    for cable in members:
        draft.update(cable.case, incident=incident)
        draft.note(cable.case, Entry.DECISION, "incident", f"It is part of an incident: switch {switch}.")
    text = f"An incident, switch {switch}: {counted(len(members), 'bad link')}."
    draft.note(None, Entry.DECISION, "incident", text, is_news=True, incident=incident)
