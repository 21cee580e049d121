"""The ledger: each server's and cable's state, and a history that is only added to."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Table, func, or_, select

from ...module_utils._core.deadline import Deadline
from . import schema
from .codec import Record, UnknownWordError, as_key, decode
from .creation import connect, create_ledger
from .database import Database
from .errors import DamagedLedgerError, LockedLedgerError, LostLockError, NewerLedgerError, NoLedgerError
from .location import parse_location
from .records import Books, Case, Changes, Controls, Event, Stage, Subject, Ticket
from .rows import write_changes
from .versions import find_version, require_current

__all__ = ["Ledger", "NoLedgerError", "create_ledger", "open_ledger"]

_POLL_INTERVAL = 0.05
_RECORDS_REMEMBERED = 2**15


def open_ledger(url: str) -> Ledger:
    """Creates nothing. Raises `NoLedgerError` if there is none, and another `LedgerError` if it cannot be trusted."""
    database = connect(parse_location(url))
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        with database.transaction():
            if find_version(database) is None:
                raise NoLedgerError(database.place)
            require_current(database)
        on_failure.pop_all()
    return Ledger(database)


class Ledger:
    """For one thread. Anyone may read, but a write needs a lock, held from the read on which it rests."""

    def __init__(self, database: Database) -> None:
        self.place = database.place
        """Where it is, without the password."""
        self._database = database
        self._locks: set[str] = set()
        # Most of a read is decoding, and most records are as they were at the last one.
        self._decode: Callable[..., Any] = lru_cache(_RECORDS_REMEMBERED)(decode)

    def __enter__(self) -> Ledger:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def locked(self, timeout: float, name: str = "repair") -> Iterator[None]:
        """Shut out all other processes that ask for this name. It ends with its holder, and may be nested."""
        if name in self._locks:
            yield
            return
        deadline = Deadline(timeout)
        while not self._database.try_lock(name):
            if deadline.expired:
                raise LockedLedgerError(self.place, self._database.lock_holder(name), timeout)
            deadline.pause(_POLL_INTERVAL)
        self._locks.add(name)
        try:
            # This waits for the last write of a holder that lost the lock, and proves that we can write at all.
            self.write(Changes())
            yield
        finally:
            self._locks.remove(name)
            self._database.unlock(name)

    def write(self, changes: Changes) -> None:
        """All or nothing. Without changes, it only confirms that the locks still hold."""
        if not self._locks:
            raise RuntimeError("the ledger is written only inside locked()")
        with self._database.transaction(is_writing=True):
            if not all(map(self._database.has_lock, self._locks)):
                raise LostLockError(self.place)
            require_current(self._database)
            write_changes(self._database, changes)

    def read(self, since: float = 0) -> Books:
        """The present state, with the cases that were closed at `since` or later."""
        cases, tickets = schema.cases.c, schema.tickets.c
        is_wanted = or_(cases.closed_at.is_(None), cases.closed_at >= since)
        is_ticket_wanted = or_(
            tickets.settled_at.is_(None),
            tickets.settled_at >= since,
            tickets.key.in_(select(cases.ticket).where(is_wanted)),
        )
        with self._reading():
            books = Books(
                subjects={subject.serial: subject for subject in self._records(Subject, schema.subjects)},
                tickets={ticket.key: ticket for ticket in self._records(Ticket, schema.tickets, is_ticket_wanted)},
                controls=self._records(Controls, schema.header)[0],
            )
            found = self._records(Case, schema.cases, is_wanted)
        for case in sorted(found, key=lambda case: (case.opened_at, case.since)):
            if case.stage is Stage.CLOSED:
                books.past.setdefault(case.serial, []).append(case)
            else:
                books.cases[case.serial] = case
        return books

    def ticket(self, key: str) -> Ticket | None:
        with self._reading():
            return next(iter(self._records(Ticket, schema.tickets, schema.tickets.c.key == as_key(key))), None)

    def events(
        self, serial: str | None = None, after: int = 0, *, name: str | None = None, only_news: bool = False
    ) -> list[Event]:
        """Those with a number above `after`, in the order of writing. `name` is what the subject was called then."""
        columns = schema.events.c
        conditions = [columns.number > after]
        if serial is not None:
            conditions.append(columns.serial == as_key(serial))
        if name is not None:
            conditions.append(columns.name == as_key(name))
        if only_news:
            conditions.append(columns.is_news)
        with self._reading():
            return self._records(Event, schema.events, *conditions)

    def first_event(self) -> Event | None:
        columns = schema.events.c
        is_first = columns.number == select(func.min(columns.number)).scalar_subquery()
        with self._reading():
            return next(iter(self._records(Event, schema.events, is_first)), None)

    def last_event_number(self) -> int:
        with self._reading():
            return self._database.connection.scalar(select(func.max(schema.events.c.number))) or 0

    def memo(self, name: str) -> Any:
        """None if there is none."""
        with self._reading():
            query = select(schema.memos.c.record).where(schema.memos.c.name == as_key(name))
            return json.loads(self._database.connection.scalar(query) or "null")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._database.transaction():
                require_current(self._database)
                yield
        except UnknownWordError as error:
            raise NewerLedgerError(self.place, str(error)) from None
        except ValueError as error:
            raise DamagedLedgerError(self.place, f"a record cannot be read ({error})") from None

    def _records(self, kind: type[Record], table: Table, *conditions: ColumnElement[bool]) -> list[Record]:
        query = select(table.c.record).where(*conditions).order_by(*table.primary_key)
        return [self._decode(kind, text) for text in self._database.connection.scalars(query).all()]
