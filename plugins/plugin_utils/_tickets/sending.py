"""Give the tracker what it lacks. Each step looks before it writes, so it may be killed at any point and run again."""

from __future__ import annotations

from pathlib import Path

from .._ledger.records import Ticket, TicketState
from .._report.text import utc
from .affair import Affair
from .contents import describe
from .markup.document import Document, clean, paragraph
from .outbox import Outbox
from .trackers import Filed, OutageError, RefusedError, Tracker, marker_of

_LONGEST_TITLE = 125
"""Jira takes 255, and counts some characters twice."""
_NOT_KNOWN = ("?",)
"""What a ticket that we only found says about safety. It differs from any truth, so a comment follows."""


class Sender:
    def __init__(self, outbox: Outbox, tracker: Tracker, contact: str | None) -> None:
        self._outbox = outbox
        self._tracker = tracker
        self._contact = contact

    def send(self, ticket: Ticket) -> None:
        if ticket.reference is None:
            ticket = self._file(ticket)
        if ticket.reference is None:
            return
        if ticket.wanted_state is TicketState.OPEN:
            # The reason goes first, for a workflow in which only a person can reopen.
            ticket = self._set_state(self._send_comments(ticket), TicketState.OPEN)
        if ticket.state is TicketState.OPEN:
            ticket = self._tell_of_safety(ticket, self._outbox.present(ticket))
        ticket = self._send_comments(ticket)
        if ticket.wanted_state is TicketState.CLOSED:
            self._set_state(ticket, TicketState.CLOSED)

    def attach(self, ticket: Ticket) -> None:
        if ticket.state is TicketState.OPEN:
            for bundle in self._outbox.present(ticket).bundles:
                if bundle not in ticket.bundles_sent:
                    ticket = self._send_comments(self._attach(ticket, bundle))

    def _file(self, ticket: Ticket) -> Ticket:
        if ticket.sent_at is not None or ticket.is_needed:
            # One that we have sent counts even if it was closed at once. Otherwise that is an older fault's.
            found = self._tracker.find(marker_of(ticket.key), None if ticket.sent_at is None else ticket.wanted_at)
            if found:
                if ticket.state is not TicketState.FILING:
                    ticket = self._outbox.update(ticket, said_safe=_NOT_KNOWN)
                return self._record(ticket, next((each for each in found if each.is_open), found[-1]))
        if ticket.state is TicketState.FILING and self._outbox.now() < (sure := self._sure_at(ticket)):
            raise RefusedError(f"It may have been filed. If it has not shown up by {utc(sure)}, it is sent again.")
        if not ticket.is_needed:
            return self._outbox.reach(ticket, TicketState.CLOSED, comments_sent=len(ticket.comments))
        return self._create(ticket)

    def _sure_at(self, ticket: Ticket) -> float:
        return (ticket.sent_at or ticket.wanted_at) + self._tracker.lag

    def _create(self, ticket: Ticket) -> Ticket:
        affair, marker, sent_before = self._outbox.whole(ticket), marker_of(ticket.key), ticket.sent_at
        if ticket.comments_sent < len(ticket.comments) and sent_before is not None:
            # One of these may be about safety, and must not have the last word.
            ticket = self._tell_of_safety(ticket, affair)
        body = Document(describe(ticket, affair, self._contact), marker)
        ticket = self._outbox.update(
            ticket,
            state=TicketState.FILING,
            sent_at=self._outbox.now(),
            tracker=self._tracker.name,
            said_safe=affair.safe_cases,
            bundles_sent=() if self._tracker.takes_attachments else tuple(affair.bundles),
        )
        try:
            filed = self._tracker.create(marker, clean(ticket.title, _LONGEST_TITLE), body)
        except (RefusedError, OutageError) as error:
            if not (isinstance(error, OutageError) and error.may_have_worked):
                self._outbox.update(ticket, state=TicketState.WANTED, sent_at=sent_before)
            raise
        return self._record(ticket, filed)

    def _record(self, ticket: Ticket, filed: Filed) -> Ticket:
        """One that is found closed is seen so by the next run, which starts the retest."""
        return self._outbox.update(
            ticket,
            f"Filed ticket {filed.reference}.",
            state=TicketState.OPEN,
            reference=filed.reference,
            url=filed.url,
            tracker=self._tracker.name,
            sent_at=ticket.sent_at or self._outbox.now(),
            closed_at=None,
        )

    def _set_state(self, ticket: Ticket, state: TicketState) -> Ticket:
        is_open, reference = state is TicketState.OPEN, str(ticket.reference)
        filed = self._tracker.look(reference)
        if filed is not None and filed.is_open == is_open:
            return self._outbox.reach(ticket, state)
        self._tracker.set_open(reference, is_open)
        return self._outbox.reach(ticket, state, f"{'Reopened' if is_open else 'Closed'} ticket {reference}.")

    def _tell_of_safety(self, ticket: Ticket, affair: Affair) -> Ticket:
        if affair.safe_cases == ticket.said_safe:
            return ticket
        return self._outbox.add_comment(ticket, self._outbox.whole(ticket).safety(), said_safe=affair.safe_cases)

    def _send_comments(self, ticket: Ticket) -> Ticket:
        reference = str(ticket.reference)
        present = self._tracker.comments(reference) if ticket.comments_sent < len(ticket.comments) else ""
        while (number := ticket.comments_sent) < len(ticket.comments):
            text = ticket.comments[number]
            marker = marker_of(ticket.key, number, text)
            if marker not in present:
                self._tracker.comment(reference, Document([paragraph(line) for line in text.splitlines()], marker))
            ticket = self._outbox.update(ticket, comments_sent=number + 1)
        return ticket

    def _attach(self, ticket: Ticket, bundle: str) -> Ticket:
        sent, text = (*ticket.bundles_sent, bundle), f"The support bundle is at {bundle} on the controller."
        if self._tracker.takes_attachments:
            try:
                self._tracker.attach(str(ticket.reference), Path(bundle))
            except RefusedError as error:
                text += f" It could not be attached. {error}"
            else:
                return self._outbox.update(ticket, bundles_sent=sent)
        return self._outbox.add_comment(ticket, text, bundles_sent=sent)
