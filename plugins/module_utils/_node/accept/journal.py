"""One run's orders and results on the node's disk. The result of order N is entry N, so the rest are the queue."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from typing import Any

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from ..._core.stored import StoredDocument
from ..locks import take_lock
from ..system import System
from .orders import Order
from .places import RUNS_DIRECTORY, directory_of
from .results import Result, not_tested
from .standing import Entry

RUNS_KEPT = 20
SECONDS_KEPT = 90 * 24 * 3600
LOGS_KEPT = 100

_VERSION = 1
_SECONDS_FOR_THE_LOCK = 30


class Journal:
    def __init__(self, system: System, run: str) -> None:
        self.run = run
        self.directory = system.path(directory_of(run))

    def document(self, name: str) -> StoredDocument:
        return StoredDocument(self.directory / f"{name}.json", _VERSION)

    def create(self) -> None:
        """Anyone may read the results, so that a poll needs no root. What the tools printed is root's."""
        (self.directory / "results").mkdir(parents=True, exist_ok=True)
        (self.directory / "logs").mkdir(mode=0o700, exist_ok=True)
        os.utime(self.directory)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        descriptor = os.open(self.directory / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if not take_lock(descriptor, _SECONDS_FOR_THE_LOCK):
                raise FleetError(f"Another request keeps {self.directory} locked. `lslocks` shows which.")
            yield
        finally:
            os.close(descriptor)

    def notes(self) -> dict[str, Any]:
        """Of the latest hold: `boot_id`, `identity`, `faults`, `why_not`, and the order that has `begun`."""
        return self.document("hold").read()

    def note(self, **news: Any) -> None:
        self.document("hold").write({**self.notes(), **news})

    def queue(self, orders: Sequence[Order]) -> None:
        with self.locked():
            taken = [order.id for _, order in self._orders_from(0)]
            for order in orders:
                if order.id not in taken:
                    self.document(f"orders/{len(taken)}").write(order.to_dict())
                    taken.append(order.id)

    def order(self, number: int) -> Order | None:
        content = self.document(f"orders/{number}").read()
        return Order.from_dict(content) if content else None

    def count_entries(self) -> int:
        return sum(1 for _ in takewhile(lambda number: self.document(f"results/{number}").path.exists(), count()))

    def entries(self, first: int = 0) -> Iterator[Entry]:
        for number in count(first):
            if not (content := self.document(f"results/{number}").read()):
                return
            yield Entry.from_dict(content)

    def enter(self, number: int, entry: Entry) -> None:
        self.document(f"results/{number}").write(entry.to_dict(), indent=None)

    def keep_log(self, number: int, text: str) -> None:
        """A full disk should cost the log, and not the result."""
        with contextlib.suppress(OSError):
            (self.directory / f"logs/{number - LOGS_KEPT}.log").unlink(missing_ok=True)
            write_atomically(self.directory / f"logs/{number}.log", text.encode(errors="replace"), mode=0o600)

    def close_the_rest(self, why: str) -> None:
        """Give each order that is left its entry."""
        begun, started_at = self.notes().get("begun") or (None, 0)
        for number, order in self._orders_from(self.count_entries()):
            message = f"It was cut short. {why}" if number == begun else f"It never began. {why}"
            findings = (not_tested(order.test, message),)
            result = Result(order.test, findings=findings, started_at=started_at if number == begun else 0)
            self.enter(number, Entry(order.id, result, was_cut_short=True))

    def _orders_from(self, first: int) -> Iterator[tuple[int, Order]]:
        for number in count(first):
            if (order := self.order(number)) is None:
                return
            yield number, order


def prune_runs(system: System) -> None:
    runs = sorted(((path.stat().st_mtime, path) for path in system.path(RUNS_DIRECTORY).glob("*")), reverse=True)
    for place, (changed_at, path) in enumerate(runs):
        if place >= RUNS_KEPT or time.time() - changed_at > SECONDS_KEPT:
            shutil.rmtree(path, ignore_errors=True)
