"""The hosts that a person may have their hands in, by the ledger. site.yml and reimage.yml start none of them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from .._fleet.awx import is_in_awx
from .._fleet.controller_action import ControllerAction
from .._ledger.errors import LedgerError, NoLedgerError
from .._ledger.of_site import names_a_ledger, open_site_ledger
from .._ledger.records import Books, Kind, Stage, Subject, TicketState
from .._report.text import printable

_LONGEST_REASON = 200


@dataclass(frozen=True)
class HandsOff:
    why: str
    """A few words, to follow `It is`."""
    way_out: str
    forbids_reboot: bool = True

    def refusal(self, what: str) -> str:
        return f"It is {self.why}, so it is not {what}. {self.way_out}"


def read_hands_off(action: ControllerAction, names: Iterable[str], is_quiet: bool = False) -> dict[str, HandsOff]:
    try:
        with open_site_ledger(action) as ledger:
            books = ledger.read(since=math.inf)
    except LedgerError as error:
        if not isinstance(error, NoLedgerError) or names_a_ledger(action):
            return dict.fromkeys(names, HandsOff("perhaps held, as the ledger cannot be read", str(error)))
        if not is_quiet and is_in_awx(action.task_vars):
            action.show("This job has no ledger, so it knows of no hold. If you use self-repair, set ledger_url.")
        return {}
    return hands_off(books, {name: action.host(name).text("node_serial") for name in names})


def hands_off(books: Books, serials: Mapping[str, str | None]) -> dict[str, HandsOff]:
    """A hold follows both the name and the serial: a server may have been swapped or renamed since."""
    names = {serial.casefold(): name for name, serial in serials.items() if serial}
    found: dict[str, HandsOff] = {}
    for subject, restriction in _restrictions(books):
        for name in (subject.name, names.get(subject.serial.casefold())):
            if name is not None and name in serials:
                found.setdefault(name, restriction)
    return found


def _restrictions(books: Books) -> Iterator[tuple[Subject, HandsOff]]:
    """Holds come first, since they forbid more."""
    servers = [subject for subject in books.subjects.values() if subject.kind is Kind.SERVER]
    for subject in servers:
        if hold := subject.hold:
            why = printable(f"held by {hold.by}: {hold.reason}", _LONGEST_REASON)
            yield subject, HandsOff(why, f"Release it first: control.yml -e control_release={subject.name}.")
    for subject in servers:
        case = books.cases.get(subject.serial)
        ticket = books.tickets.get(case.ticket or "") if case else None
        if case is None or ticket is None or ticket.state not in (TicketState.FILING, TicketState.OPEN):
            continue
        # The tracker may have said so before the ledger could note that.
        if case.id in ticket.said_safe or case.stage is Stage.WAITING:
            why = f"waiting on the ticket {ticket.reference or ticket.key}, and a technician may be at work on it"
            way_out = f"Close the ticket, or use control.yml -e control_release={subject.name}. Then run heal.yml."
            yield subject, HandsOff(printable(why, _LONGEST_REASON), way_out, forbids_reboot=False)
