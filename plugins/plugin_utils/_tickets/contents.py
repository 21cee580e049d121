"""What a ticket says: enough for a vendor or a technician to act without asking back. What matters most is first."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping

from ...module_utils._core.findings import Finding
from .._ledger.records import FIXES, Attempt, Case, Kind, Outcome, Subject, Ticket, Work, fault_key
from .._ledger.serials import printed_serial
from .._repair.policy.wording import NOUNS
from .._report.text import utc
from .affair import Affair, Member
from .markup.document import Block, Style, heading, paragraph
from .scrubbing import shareable_evidence

_MOST_FAULTS = 8
_MOST_EVIDENCE = 20
_LABELS = {Kind.SERVER: ("Server", "Host", "Service tag"), Kind.CABLE: ("Cable", "Link", "Serial")}
_TRIED = (*FIXES, Work.RETEST, Work.UPGRADE, Work.ISOLATE, Work.RESTORE)
_OUTCOMES = {Outcome.STARTED: "started, with no result", Outcome.REFUSED: "refused", Outcome.UNKNOWN: "could not tell"}
_MAY_CHANGE = "That can change, so read the newest update before you start."
_AFTER_THE_WORK = "Close this ticket when the work is done. That starts a retest, and if it fails the ticket reopens."


def describe(ticket: Ticket, affair: Affair, contact: str | None) -> list[Block]:
    is_incident = len(affair.members) > 1
    return [
        Block(Style.STRONG, [f"Requested: {_request(ticket, affair)}"]),
        Block(Style.STRONG, [affair.safety()]),
        paragraph(_MAY_CHANGE),
        Block(Style.LIST, [*_suspect(affair), *_labelled({"Contact": contact, **_times(affair)})]),
        *(_who_is_affected(affair) if is_incident else _identity(affair)),
        *_faults(affair),
        *_section("What was tried", _tried(affair) or ["Nothing."]),
        *_section("Earlier tickets", [_earlier(other) for other in affair.earlier] or ["None."]),
        *_section("Support bundle, on the controller", affair.bundles),
        *_section("Parts", [] if is_incident else [line for each in affair.members for line in _parts(each)]),
        paragraph(_AFTER_THE_WORK),
        Block(Style.CODE, [f"Key: {ticket.key}"]),
    ]


def _request(ticket: Ticket, affair: Affair) -> str:
    """The case may have come to need something else while the ticket could not be filed."""
    cases = [member.case for member in affair.members if not member.case.incident]
    return next((case.request for case in cases if case.request), ticket.request)


def _suspect(affair: Affair) -> list[str]:
    """A request names an address, and a technician looks for a slot."""
    if len(affair.members) != 1:
        return []
    (member,) = affair.members
    return [line for fault in member.case.faults[:1] for line in _parts(member, fault.component)]


def _times(affair: Affair) -> dict[str, str]:
    cases = [member.case for member in affair.members]
    if not cases:
        return {}
    last = max(case.last_seen_at or case.opened_at for case in cases)
    return {"First seen": utc(min(case.opened_at for case in cases)), "Last seen": utc(last)}


def _identity(affair: Affair) -> Iterator[Block]:
    for subject in (member.subject for member in affair.members):
        title, name, serial = _LABELS[subject.kind]
        facts = {name: subject.name, serial: printed_serial(subject) or "not known", "Place": _place(subject)}
        yield from _section(title, _labelled({**facts, **subject.details}))


def _who_is_affected(affair: Affair) -> Iterator[Block]:
    lines = [f"{_in_brief(member.subject)}: {member.case.reason}" for member in affair.members]
    return _section(f"Affected: {len(lines)}", lines)


def _in_brief(subject: Subject) -> str:
    serial = printed_serial(subject)
    if subject.kind is Kind.CABLE:
        ends = " to ".join(subject.details.values()) if len(subject.details) == 2 else subject.name
        return ", ".join(filter(None, [ends, serial]))
    about = ", ".join(filter(None, [serial, subject.details.get("Model"), _place(subject)]))
    return f"{subject.name} ({about})" if about else subject.name


def _faults(affair: Affair) -> Iterator[Block]:
    examples: dict[str, tuple[Member, Finding]] = {}
    for member in affair.members:
        for fault in member.case.faults:
            examples.setdefault(fault_key(fault) if len(affair.members) == 1 else fault.code, (member, fault))
    for member, fault in list(examples.values())[:_MOST_FAULTS]:
        example = f", as on {member.subject.name}" if len(affair.members) > 1 else ""
        yield heading(f"Fault: {fault.code}{example}")
        yield paragraph(fault.message)
        facts = {"Component": fault.component, "Check": fault.check, "Verdict": fault.verdict.value}
        yield Block(Style.LIST, [*_labelled(facts), *_parts(member, fault.component)])
        yield Block(Style.CODE, shareable_evidence(fault)[:_MOST_EVIDENCE])
    others = [fault for _, fault in list(examples.values())[_MOST_FAULTS:]]
    yield from _section("Other faults", [f"{fault.code}, {fault.component}: {fault.message}" for fault in others])
    if not examples:
        yield from _section("Fault", list(dict.fromkeys(member.case.reason for member in affair.members)))


def _tried(affair: Affair) -> list[str]:
    return [
        f"{member.subject.name}, {line}" if len(affair.members) > 1 else line
        for member in affair.members
        for line in _attempts(member.case)
    ]


def _attempts(case: Case) -> list[str]:
    tried = [attempt for attempt in case.attempts if attempt.work in _TRIED]
    lines = list(map(_attempt, tried))
    if tried and tried[-1].work in FIXES and (case.last_seen_at or 0) > (tried[-1].ended_at or math.inf):
        lines.append(f"{utc(case.last_seen_at or 0)}: a fault was seen again after that.")
    return lines


def _attempt(attempt: Attempt) -> str:
    is_done = attempt.outcome is Outcome.DONE
    has_passed = is_done and attempt.work is Work.RETEST
    outcome = "passed" if has_passed else _OUTCOMES.get(attempt.outcome, attempt.outcome.value)
    # Its words are from the moment at which it began.
    detail = "" if is_done and attempt.work is Work.REBOOT else attempt.detail
    return f"{utc(attempt.started_at)}: {NOUNS[attempt.work]}, {outcome}. {detail}"


def _earlier(ticket: Ticket) -> str:
    return f"{utc(ticket.wanted_at)}, {ticket.reference} ({ticket.state.value}): {ticket.title}"


def _parts(member: Member, component: str | None = None) -> list[str]:
    """A part that has died no longer gives its serial, so those from before count too."""
    parts = {**member.case.parts_before, **member.subject.parts}
    if component is not None:
        is_named = re.compile(rf"(?<![\w.:]){re.escape(component)}(?![\w.:])")
        parts = {f"Serial of {slot}": serial for slot, serial in parts.items() if is_named.search(slot)}
        if cable := next((each for each in member.cables if each.name == component), None):
            parts["Serial of the cable"] = printed_serial(cable) or ""
    return _labelled(parts)


def _place(subject: Subject) -> str:
    rack = f"rack {subject.rack}" if subject.rack else None
    unit = None if subject.unit is None else f"U{subject.unit}"
    return ", ".join(filter(None, [rack, unit]))


def _labelled(facts: Mapping[str, str | None]) -> list[str]:
    return [f"{label}: {value}" for label, value in facts.items() if value]


def _section(title: str, lines: list[str]) -> Iterator[Block]:
    if lines:
        yield heading(title)
        yield Block(Style.LIST, lines)
