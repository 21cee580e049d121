"""Take a fleet through its firmware updates: give out places in the batch, and store every pass's news."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...module_utils._bmc.firmware.request import BATCH_IS_FULL
from ...module_utils._core.steps import Step, Target
from .._fleet.passes import FleetRun, Pass, Passes
from .ledger import Ledger, LedgerFile, ServerEntry
from .policy import Policy, some_of


class Rollout:
    """A target's field `firmware` is a `FirmwareRequest`, to which this adds `has_place` and `stopped`."""

    def __init__(self, file: LedgerFile, policy: Policy, call_module: Callable[[list[Target]], Pass]) -> None:
        self._file, self._policy, self._call_module = file, policy, call_module
        self._targets: Mapping[str, Target] = {}
        self._last_steps: dict[str, Step] = {}
        self._failures_entered: set[str] = set()
        self._is_in_pass = False
        self._ledger = Ledger({}, {})
        self.queued: list[str] = []

    @property
    def powered_on(self) -> list[str]:
        return sorted(name for name, step in self._last_steps.items() if "rebooted" in step.memo)

    def run(
        self,
        targets: Mapping[str, Target],
        racks: Mapping[str, str | None],
        show: Callable[[str], None],
        forget_failures: bool = False,
    ) -> FleetRun:
        self._targets = targets
        with self._file.editing() as ledger:
            for name, target in targets.items():
                if name in ledger.servers and _is_other_server(ledger.servers[name].serial, target.fields["serial"]):
                    del ledger.servers[name]
            if forget_failures:
                ours = {image["checksum"] for each in targets.values() for image in each.fields["firmware"]["images"]}
                for checksum in ours & ledger.images.keys():
                    ledger.images[checksum].failures.clear()
        self._ledger = ledger
        run = Passes(targets, racks, self._take_pass, show, self._admit).run()
        # A lost jump host says nothing about the servers, so they keep their places as after a kill.
        if not self._is_in_pass:
            with self._file.editing() as ledger:
                self._enter_failures(ledger, run.failed)
        return run

    def _take_pass(self, due: list[Target]) -> Pass:
        stopped = self._policy.stopped(self._ledger)
        self._is_in_pass = True
        outcome = self._call_module([self._briefed(target, stopped) for target in due])
        self._is_in_pass = False
        self._last_steps.update(outcome.steps)
        with self._file.editing() as ledger:
            for name, step in outcome.steps.items():
                _enter_step(ledger, name, step)
            self._enter_failures(ledger, {name: step.failure for name, step in outcome.steps.items() if step.failure})
        return outcome

    def _briefed(self, target: Target, stopped: dict[str, str]) -> Target:
        entry = self._ledger.servers.get(target.name)
        request = {**target.fields["firmware"], "has_place": bool(entry and entry.has_place), "stopped": stopped}
        return replace(target, fields={**target.fields, "firmware": request, "journal": entry.journal if entry else {}})

    def _admit(self, waiting: dict[str, Step], run: FleetRun) -> list[str]:
        queue = [name for name in self._targets if name in waiting and waiting[name].wants_place]
        admitted = []
        with self._file.editing() as ledger:
            self._enter_failures(ledger, run.failed)
            stopped = self._policy.stopped(ledger).keys()
            for name in queue:
                memo = waiting[name].memo
                # One whose image is stopped gets no place, only the pass in which it says so.
                if stopped & set(memo["needs"]):
                    admitted.append(name)
                elif name in ledger.batch or self._policy.has_room(ledger, memo["needs"]):
                    serial = self._targets[name].fields["serial"]
                    ledger.servers[name] = ServerEntry(serial, True, memo["needs"], memo["journal"])
                    admitted.append(name)
        self._ledger = ledger
        if not admitted and len(queue) == len(waiting):
            self._leave_queued(waiting, run)
        return admitted

    def _leave_queued(self, waiting: dict[str, Step], run: FleetRun) -> None:
        """The places are held by servers for which this task can do no more."""
        reason = f"it waits for {some_of(self._ledger.batch)} to finish updating"
        for name, step in waiting.items():
            pending = [change.replace(BATCH_IS_FULL, reason) for change in step.pending]
            run.finished[name] = replace(step, pending=pending)
        self.queued = sorted(waiting)
        waiting.clear()

    def _enter_failures(self, ledger: Ledger, failed: Mapping[str, str]) -> None:
        for name in failed.keys() - self._failures_entered:
            self._failures_entered.add(name)
            for checksum in self._last_steps[name].memo["suspects"] if name in self._last_steps else []:
                ledger.image(checksum).failures[name] = failed[name]
            ledger.release(name)


def _enter_step(ledger: Ledger, name: str, step: Step) -> None:
    for checksum in step.memo.pop("proved", []):
        ledger.image(checksum).proved = True
        ledger.image(checksum).failures.pop(name, None)
    if name in ledger.servers:
        ledger.servers[name].journal = step.memo["journal"]
        if not step.waiting_for and not step.memo["journal"]["updates"]:
            ledger.release(name)


def _is_other_server(known: str | None, wanted: str | None) -> bool:
    return bool(known and wanted) and str(known).casefold() != str(wanted).casefold()
