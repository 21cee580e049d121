"""Take a fleet through its firmware updates: give out places in the batch, and store every pass's news."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ...module_utils._bmc.firmware.journal import Journal
from ...module_utils._bmc.firmware.request import BATCH_IS_FULL, BMC_IS_AWAY
from ...module_utils._core.names import some_of
from ...module_utils._core.steps import Step, Target
from .._fleet.passes import FleetRun, Pass, Passes
from .book import Book, BookFile, ServerEntry
from .policy import Policy


class Rollout:
    """A target's field `firmware` is a `FirmwareRequest`, to which this adds `has_place` and `stopped`."""

    def __init__(self, file: BookFile, policy: Policy, call_module: Callable[[list[Target]], Pass]) -> None:
        self._file, self._policy, self._call_module = file, policy, call_module
        self._targets: Mapping[str, Target] = {}
        self._suspects: dict[str, list[str]] = {}
        self._failures_entered: set[str] = set()
        self._is_in_pass = False
        self._book = Book({}, {})
        self.queued: list[str] = []
        self.powered_on: set[str] = set()

    def run(
        self,
        targets: Mapping[str, Target],
        racks: Mapping[str, str | None],
        show: Callable[[str], None],
        forget_failures: bool = False,
        lost: Collection[str] = (),
    ) -> FleetRun:
        with self._file.editing() as book:
            _forget_replaced_servers(book, targets)
            if forget_failures:
                _forget_failures(book, targets)
            lost_reasons = {name: _enter_loss(book, name) for name in lost if name in targets}
        self._book = book
        self._targets = {name: target for name, target in targets.items() if name not in lost}
        run = Passes(
            self._targets, racks, self._take_pass, show, self._admit, timeout_variable="firmware_timeout"
        ).run()
        # A lost jump host says nothing about the servers, so they keep their places as after a kill.
        if not self._is_in_pass:
            with self._file.editing() as book:
                self._enter_failures(book, run.failed)
        run.failed.update(lost_reasons)
        return run

    def _take_pass(self, due: list[Target]) -> Pass:
        stopped = self._policy.stopped(self._book)
        self._is_in_pass = True
        outcome = self._call_module([self._briefed(target, stopped) for target in due])
        self._is_in_pass = False
        with self._file.editing() as book:
            for name, step in outcome.steps.items():
                _enter_step(book, name, step)
                self._suspects[name] = step.memo["suspects"]
            self._enter_failures(book, {name: step.failure for name, step in outcome.steps.items() if step.failure})
        self._book = book
        self.powered_on.update(name for name, step in outcome.steps.items() if "rebooted" in step.memo)
        for name in [name for name, reason in outcome.failures.items() if reason == BMC_IS_AWAY]:
            outcome.steps[name] = Step(waiting_for=outcome.failures.pop(name))
        return outcome

    def _briefed(self, target: Target, stopped: dict[str, str]) -> Target:
        entry = self._book.servers.get(target.name)
        request = {**target.fields["firmware"], "has_place": bool(entry and entry.has_place), "stopped": stopped}
        return replace(target, fields={**target.fields, "firmware": request, "journal": entry.journal if entry else {}})

    def _admit(self, waiting: dict[str, Step], run: FleetRun) -> list[str]:
        queue = [name for name in self._targets if name in waiting and waiting[name].wants_place]
        # A server that this task may restart has no OS to lose, and gives its place back by itself.
        queue.sort(key=lambda name: not self._targets[name].fields["firmware"]["reboot"])
        admitted = []
        with self._file.editing() as book:
            self._enter_failures(book, run.failed)
            stopped = self._policy.stopped(book).keys()
            for name in queue:
                memo = waiting[name].memo
                # One whose image is stopped gets no place, only the pass in which it says so.
                if stopped & set(memo["needs"]):
                    admitted.append(name)
                elif name in book.batch or self._policy.has_room(book, name, memo["needs"]):
                    serial = self._targets[name].fields["serial"]
                    book.servers[name] = ServerEntry(serial, True, memo["needs"], memo["journal"])
                    admitted.append(name)
        self._book = book
        if not admitted and len(queue) == len(waiting):
            self._leave_queued(waiting, run)
        return admitted

    def _leave_queued(self, waiting: dict[str, Step], run: FleetRun) -> None:
        """The places are held by servers for which this task can do no more."""
        reason = f"it waits for {some_of(self._book.batch or self._book.under_way)} to finish updating"
        for name, step in waiting.items():
            pending = [change.replace(BATCH_IS_FULL, reason) for change in step.pending]
            run.finished[name] = replace(step, pending=pending)
        self.queued = sorted(waiting)
        waiting.clear()

    def _enter_failures(self, book: Book, failed: Mapping[str, str]) -> None:
        for name in failed.keys() - self._failures_entered:
            self._failures_entered.add(name)
            if name not in self._suspects and name in book.batch:
                self._suspects[name] = Journal.from_dict(book.servers[name].journal).suspects(bmc_answers=False)
            for checksum in self._suspects.get(name, []):
                book.image(checksum).failures[name] = failed[name]
            book.release(name)


def _enter_step(book: Book, name: str, step: Step) -> None:
    for checksum in step.memo.pop("proved", []):
        book.image(checksum).proved = True
        book.image(checksum).failures.pop(name, None)
    if name in book.servers:
        book.servers[name].journal = step.memo["journal"]
        if not step.waiting_for and not step.memo["journal"]["updates"]:
            book.release(name)


def _enter_loss(book: Book, name: str) -> str:
    staged = Journal.from_dict(book.servers.pop(name).journal).updates if name in book.servers else []
    titles = " and ".join(update.title for update in staged) or "its firmware"
    reason = f"It did not come back from the reboot for {titles}. Look at its console."
    for update in staged:
        book.image(update.checksum).failures[name] = reason
    return reason


def _forget_replaced_servers(book: Book, targets: Mapping[str, Target]) -> None:
    for name in targets.keys() & book.servers.keys():
        known, wanted = book.servers[name].serial, targets[name].fields["serial"]
        if known and wanted and known.casefold() != wanted.casefold():
            del book.servers[name]


def _forget_failures(book: Book, targets: Mapping[str, Target]) -> None:
    ours = {image["checksum"] for target in targets.values() for image in target.fields["firmware"]["images"]}
    for checksum in ours & book.images.keys():
        book.images[checksum].failures.clear()
