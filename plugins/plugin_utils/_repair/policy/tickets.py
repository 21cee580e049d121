"""Say in the ledger which tickets are wanted. `_tickets` brings the tracker into line, whenever it answers."""

from __future__ import annotations

from dataclasses import replace

from ..._ledger.records import Case, Entry, Ticket, TicketState
from ..._report.text import stamp
from .draft import Draft
from .incidents import CAUSE, bond_of
from .wording import cause_of

_LATECOMERS = "Also affected: "


def ask(draft: Draft, case: Case, request: str, why: str = "", title: str | None = None) -> Case:
    """Harmless to repeat. With heal_tickets off the request is only on the case, where status.yml shows it."""
    case = draft.cases[case.serial]
    if request != case.request:
        case = draft.update(case, request=request)
        if not case.incident and not is_closed(draft, case):
            comment(draft, case, f"{why} {request}".strip())
    if case.ticket or not draft.settings.tickets:
        return case
    key = case.incident or _key_for(draft, case)
    if key not in draft.tickets:
        draft.tickets[key] = Ticket(key, (), title or _title(draft, case), request, draft.now)
        draft.note(case, Entry.DECISION, "ticket", f"A ticket is wanted. {request}", key=key)
    elif case.incident and key in draft.books.tickets:
        _name_latecomer(draft, key, draft.subjects[case.serial].name)
    return attach(draft, case, key)


def attach(draft: Draft, case: Case, key: str | None) -> Case:
    if key is None or key not in draft.tickets:
        return draft.update(case, ticket=None)
    ticket = draft.tickets[key]
    wanted_state = None if ticket.wanted_state is TicketState.CLOSED else ticket.wanted_state
    draft.tickets[key] = replace(ticket, cases=(*ticket.cases, case.id), wanted_state=wanted_state)
    return draft.update(case, ticket=key)


def detach(draft: Draft, case: Case, why: str) -> None:
    """The ticket goes on for its other cases, or is closed if there are none."""
    withdraw(draft, case, why)
    ticket = draft.tickets.get(case.ticket or "")
    if ticket and _is_shared(draft, case):
        others = tuple(other for other in ticket.cases if other != case.id)
        draft.tickets[ticket.key] = replace(ticket, cases=others, comments=(*ticket.comments, why))
    draft.update(case, ticket=None)


def is_closed(draft: Draft, case: Case) -> bool:
    """As the plan found it, so that all hosts of an incident learn of it even if the first one reopens it."""
    ticket = draft.books.tickets.get(case.ticket or "")
    return ticket is not None and ticket.state is TicketState.CLOSED and ticket.wanted_state is not TicketState.OPEN


def reopen(draft: Draft, case: Case, why: str) -> None:
    """One that is still open gets only the comment. Of an incident's hosts, only the first to fail comments."""
    ticket = draft.tickets.get(case.ticket or "")
    if ticket is None:
        return
    is_shut = ticket.state is TicketState.CLOSED and ticket.wanted_state is not TicketState.OPEN
    if is_shut or not case.incident:
        comment(draft, case, why)
    if is_shut:
        draft.tickets[ticket.key] = replace(draft.tickets[ticket.key], wanted_state=TicketState.OPEN)
        draft.note(case, Entry.DECISION, "reopen", f"Its ticket is to be reopened. {why}")


def withdraw(draft: Draft, case: Case, why: str) -> None:
    """Before the case is closed. A ticket that several cases share is closed with the last of them."""
    ticket = draft.tickets.get(case.ticket or "")
    if ticket is None or _is_shared(draft, case):
        return
    comment(draft, case, f"That was the last host of this incident. {why}" if case.incident else why)
    wanted_state = None if ticket.state is TicketState.CLOSED else TicketState.CLOSED
    draft.tickets[ticket.key] = replace(draft.tickets[ticket.key], wanted_state=wanted_state)


def comment(draft: Draft, case: Case, text: str) -> None:
    comment_on(draft, draft.cases[case.serial].ticket, text)


def comment_on(draft: Draft, key: str | None, text: str) -> None:
    if ticket := draft.tickets.get(key or ""):
        draft.tickets[ticket.key] = replace(ticket, comments=(*ticket.comments, text))


def waiting_for(draft: Draft, case: Case) -> str:
    return "its ticket to be closed" if case.ticket else f"a person, as heal_tickets is off. {case.request}"


def _is_shared(draft: Draft, case: Case) -> bool:
    return any(other.ticket == case.ticket and other.id != case.id for other in draft.cases.values())


def _name_latecomer(draft: Draft, key: str, name: str) -> None:
    """Those of one plan share a comment."""
    ticket = draft.tickets[key]
    is_new = len(ticket.comments) > len(draft.books.tickets[key].comments)
    if is_new and ticket.comments[-1].startswith(_LATECOMERS):
        draft.tickets[key] = replace(ticket, comments=(*ticket.comments[:-1], f"{ticket.comments[-1]}, {name}"))
    else:
        comment_on(draft, key, _LATECOMERS + name)


def _key_for(draft: Draft, case: Case) -> str:
    """The ticket that an earlier case has left open for this fault, or else a key that was never used."""
    faults = [f"{case.serial}|{fault.component}|{cause_of(fault)}@" for fault in case.faults]
    stems = tuple(faults) or (f"{case.serial}|{case.purpose.value}@",)
    for earlier in reversed(draft.past(case.serial)):
        ticket = draft.tickets.get(earlier.ticket or "")
        if ticket and ticket.is_needed and ticket.key.startswith(stems):
            return ticket.key
    key = stems[0] + stamp(draft.now)
    while key in draft.tickets:
        key += "+"
    return key


def _title(draft: Draft, case: Case) -> str:
    if case.incident is None:
        return f"{draft.subjects[case.serial].name}: {case.reason}"
    kind, shared = bond_of(case.incident)
    return f"Several servers: {shared}" if kind == CAUSE else f"Several servers at {kind} {shared}: {case.reason}"
