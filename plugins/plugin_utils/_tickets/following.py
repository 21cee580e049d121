"""Learn what people have done to our tickets: closed, moved or deleted them, or chosen another tracker."""

from __future__ import annotations

from functools import cached_property

from .._ledger.records import Ticket, TicketState
from .outbox import Outbox, is_behind
from .trackers import Filed, Tracker


class Follower:
    def __init__(self, outbox: Outbox, tracker: Tracker) -> None:
        self._outbox = outbox
        self._tracker = tracker

    def follow(self, ticket: Ticket) -> None:
        if ticket.tracker not in (None, self._tracker.name):
            self._lose(ticket, f"is in {ticket.tracker}, which is no longer used")
        elif ticket.reference is not None and (is_behind(ticket) or ticket.reference not in self._open_references):
            filed = self._tracker.look(ticket.reference)
            if filed is None:
                self._lose(ticket, "was deleted")
            else:
                self._take_note(ticket, filed)

    @cached_property
    def _open_references(self) -> set[str]:
        return self._tracker.open_references()

    def _take_note(self, ticket: Ticket, filed: Filed) -> None:
        if (filed.reference, filed.url) != (ticket.reference, ticket.url):
            news = f"Ticket {ticket.reference} has moved."
            ticket = self._outbox.update(ticket, news, reference=filed.reference, url=filed.url)
        if not filed.is_open and ticket.state is TicketState.OPEN and ticket.wanted_state is None:
            self._outbox.reach(ticket, TicketState.CLOSED, f"Ticket {filed.reference} was closed.")

    def _lose(self, ticket: Ticket, how: str) -> None:
        """Nobody has said that the work is done, so a host that waits needs a ticket again."""
        news = f"Ticket {ticket.reference} {how}." if ticket.reference else ""
        if ticket.is_needed and (ticket.reference is None or self._outbox.present(ticket).members):
            forgotten = {"reference": None, "url": None, "tracker": None, "closed_at": None, "bundles_sent": ()}
            self._outbox.update(ticket, news, state=TicketState.WANTED, **forgotten)
        else:
            self._outbox.reach(ticket, TicketState.CLOSED, news, wanted_state=None, comments_sent=len(ticket.comments))
