"""The ledger's tickets, as one run of filing sees and changes them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...module_utils._core.durations import DAY
from .._ledger.ledger import Ledger
from .._ledger.records import Books, Changes, Entry, Event, Ticket, TicketState
from .affair import Affair

LOCK_TIMEOUT = 120
_HISTORY = 365 * DAY


class Outbox:
    def __init__(self, ledger: Ledger, clock: Callable[[], float]) -> None:
        self.now = clock
        self.news: list[str] = []
        self._ledger = ledger
        self._read_at = clock()
        self.books = ledger.read(since=math.inf)
        self.tickets = {
            key: ticket
            for key, ticket in sorted(self.books.tickets.items(), key=lambda item: item[1].wanted_at)
            if ticket.state is not TicketState.CLOSED or is_behind(ticket)
        }

    def present(self, ticket: Ticket) -> Affair:
        """Only its open cases."""
        return Affair.of(ticket, self.books, self._read_at)

    def whole(self, ticket: Ticket) -> Affair:
        """With its closed cases and earlier tickets, which most runs need not read."""
        return Affair.of(ticket, self._history, self._read_at)

    def update(self, ticket: Ticket, news: str = "", **fields: Any) -> Ticket:
        """Set only these fields: the policy may have written others while we were talking to the tracker."""
        return self.change(ticket, lambda fresh: replace(fresh, **fields), news)

    def change(self, ticket: Ticket, change: Callable[[Ticket], Ticket], news: str = "") -> Ticket:
        events = self._events(ticket, news) if news else []
        with self._ledger.locked(LOCK_TIMEOUT):
            fresh = self._ledger.ticket(ticket.key) or ticket
            changed = change(fresh)
            data = {"ticket": changed.key, "reference": changed.reference, "url": changed.url}
            self._ledger.write(Changes(tickets=[changed], events=[replace(event, data=data) for event in events]))
        if news and changed.problem == fresh.problem:
            self.news.append(f"{ticket.title}: {news}")
        self.tickets[ticket.key] = changed
        return changed

    def reach(self, ticket: Ticket, state: TicketState, news: str = "", **fields: Any) -> Ticket:
        """Record that it is now open or closed. If the policy has come to want the opposite, that still stands."""

        def reached(fresh: Ticket) -> Ticket:
            wanted = None if fresh.wanted_state is state else fresh.wanted_state
            fresh = replace(fresh, **{"state": state, "wanted_state": wanted, **fields})
            if state is TicketState.OPEN:
                return replace(fresh, closed_at=None)
            return replace(fresh, closed_at=fresh.closed_at or self.now(), said_safe=())

        return self.change(ticket, reached, news)

    def add_comment(self, ticket: Ticket, text: str, **fields: Any) -> Ticket:
        return self.change(ticket, lambda fresh: replace(fresh, comments=(*fresh.comments, text), **fields))

    def _events(self, ticket: Ticket, text: str) -> list[Event]:
        event = Event(self.now(), Entry.RESULT, "ticket", text, is_news=True)
        members = self.whole(ticket).members
        return [replace(event, serial=m.case.serial, name=m.subject.name, case=m.case.id) for m in members] or [event]

    @cached_property
    def _history(self) -> Books:
        return self._ledger.read(since=self._read_at - _HISTORY)


def is_behind(ticket: Ticket) -> bool:
    """Whether the tracker lacks something that the policy has asked for."""
    is_unfiled = ticket.state in (TicketState.WANTED, TicketState.FILING)
    return is_unfiled or ticket.wanted_state is not None or ticket.comments_sent < len(ticket.comments)
