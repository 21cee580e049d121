"""Call a fleet module, pass after pass, until every target has finished, failed or run out of time."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._core.errors import FleetError, Reason
from ...module_utils._core.steps import Step, Target
from .progress import Progress
from .stagger import RackStagger


@dataclass(frozen=True)
class Pacing:
    """The module's options of the same names. A module that never waits has none."""

    wait_timeout: float = 0
    poll_interval: float = 0
    stagger_count: int = 1
    stagger_interval: float = 0


@dataclass(frozen=True)
class Pass:
    """What `exit_pass` returned."""

    steps: dict[str, Step]
    failures: dict[str, str]
    pacing: Pacing = field(default_factory=Pacing)
    finished_word: str = "done"


@dataclass
class FleetRun:
    """Every host that was asked for ends in exactly one of `finished` and `failed`."""

    finished: dict[str, Step] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)
    diffs: dict[str, tuple[dict[str, Any], dict[str, Any]]] = field(default_factory=dict)

    def record(self, outcome: Pass) -> dict[str, Step]:
        """Take in one pass and return the steps that are still waiting."""
        self.failed.update(outcome.failures)
        for name, step in outcome.steps.items():
            if step.changed:
                self.changed.add(name)
            if step.before is not None and step.after is not None:
                self.diffs.setdefault(name, (step.before, step.after))
            if step.failure:
                self.failed[name] = step.failure
            elif not step.waiting_for:
                self.finished[name] = step
        return {name: step for name, step in outcome.steps.items() if step.waiting_for}


class LostDelegateError(FleetError):
    """The host on which the module runs cannot be reached. That is no fault of the first host in the play."""


Gate = Callable[[dict[str, Step], FleetRun], Collection[str]]
"""Takes the steps that are waiting, and names those that want a place and now get one. It may also end some: it
removes them from the steps and enters them in the run."""


class Passes:
    def __init__(
        self,
        targets: Mapping[str, Target],
        racks: Mapping[str, str | None],
        call_module: Callable[[list[Target]], Pass],
        show: Callable[[str], None],
        gate: Gate = lambda waiting, run: waiting,
        timeout_variable: str | None = None,
    ) -> None:
        self._gate = gate
        self._timeout_name = f"{timeout_variable} (wait_timeout)" if timeout_variable else "wait_timeout"
        self._targets = targets
        self._racks = racks
        self._call_module = call_module
        self._progress = Progress(len(targets), show)
        self._run = FleetRun()
        self._waiting: dict[str, Step] = {}
        self._seconds_waited = dict.fromkeys(targets, 0.0)

    def run(self) -> FleetRun:
        has_started = False
        try:
            first = self._take_pass(list(self._targets.values()))
            has_started = True
            self._poll(first)
        except FleetError as error:
            # A module that fails at once has a bad option, which is the task's fault. Later on, failing the task
            # would lose what has been done so far.
            if not has_started and not isinstance(error, LostDelegateError):
                raise
            for name in self._targets.keys() - self._run.finished.keys():
                self._run.failed.setdefault(name, str(error))
        return self._run

    def _poll(self, first: Pass) -> None:
        pacing = first.pacing
        stagger = RackStagger(self._racks, pacing.stagger_count, pacing.stagger_interval)
        self._show_progress(first.finished_word)
        while self._waiting:
            started = time.monotonic()
            time.sleep(max(0, pacing.poll_interval))
            queue = [name for name in self._targets if name in self._waiting and self._waiting[name].wants_turn]
            turns = set(stagger.grant(queue, time.monotonic()))
            admitted = set(self._gate(self._waiting, self._run))
            due = [
                replace(self._targets[name], memo=step.memo, has_turn=name in turns)
                for name, step in self._waiting.items()
                if (name in turns or not step.wants_turn) and (name in admitted or not step.wants_place)
            ]
            # Each gets a last look after its deadline, since a pass that another host held up has old news.
            overdue = [target.name for target in due if self._seconds_waited[target.name] >= pacing.wait_timeout]
            if due:
                self._take_pass(due)
            stagger.used(turns, time.monotonic())
            # Time spent in the queue does not count against a host's deadline.
            for target in due:
                self._seconds_waited[target.name] += time.monotonic() - started
            self._give_up_on(overdue, pacing.wait_timeout)
            self._show_progress(first.finished_word)

    def _take_pass(self, due: list[Target]) -> Pass:
        outcome = self._call_module(due)
        for target in due:
            self._waiting.pop(target.name, None)
        self._waiting.update(self._run.record(outcome))
        return outcome

    def _give_up_on(self, overdue: list[str], seconds: float) -> None:
        for name in overdue:
            # One that asks for a turn is about to be powered on, and must not be left off.
            if name in self._waiting and not self._waiting[name].wants_turn:
                step = self._waiting.pop(name)
                self._run.failed[name] = Reason.of_kind(
                    step.timeout_kind,
                    f"Gave up waiting for {step.waiting_for} after {seconds:g} s. "
                    f"Run again to go on waiting, or raise {self._timeout_name}.",
                )

    def _show_progress(self, finished_word: str) -> None:
        waiting_for = [step.waiting_for for step in self._waiting.values()]
        self._progress.update(finished_word, len(self._run.finished), len(self._run.failed), waiting_for)
