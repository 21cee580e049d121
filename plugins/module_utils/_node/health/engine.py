"""Run all checks at once, under one deadline, so that none can hide another's fault."""

from __future__ import annotations

import threading
from collections.abc import Collection, Sequence

from ..._core.deadline import Deadline
from ..._core.errors import FleetError, did_you_mean, explain
from ..._core.findings import Action, Finding, Verdict
from ..system import System
from .check import Check, Expectations, Node, NotApplicableError
from .registry import CHECKS
from .result import Health

# A tool that is killed at the timeout is a finding of its check, which needs a moment more to say so.
GRACE_SECONDS = 5.0


def check_health(
    system: System,
    expected: Expectations,
    timeout: float,
    skip: Collection[str] = (),
    checks: Sequence[Check] = CHECKS,
) -> Health:
    health = Health(titles={check.name: check.title for check in checks})
    if timeout <= 0:
        raise FleetError(f"timeout must be more than 0 seconds, not {timeout:g}.")
    for name in skip:
        if name not in health.titles:
            hint = did_you_mean(name, health.titles) or f" Known: {', '.join(health.titles)}."
            raise FleetError(f"There is no check {name}.{hint}")
    health.skipped = [check.name for check in checks if check.name in skip]

    node = Node(system, expected, timeout)
    deadline = Deadline(timeout + GRACE_SECONDS)
    runs = [_Run(check, node) for check in checks if check.name not in skip]
    for run in runs:
        run.start()
    for run in runs:
        run.join(deadline.remaining)
        failure = f"It did not finish within {timeout:g} s." if run.is_alive() else run.failure
        _record(health, run, failure)
    return health


class _Run(threading.Thread):
    def __init__(self, check: Check, node: Node) -> None:
        # A thread pool would wait for a hung check when the program exits.
        super().__init__(daemon=True)
        self.check = check
        self.node = node
        self.findings: list[Finding] = []
        self.not_applicable: str | None = None
        self.failure: str | None = None

    def run(self) -> None:
        try:
            for problem in self.check.judge(self.node):
                self.findings.append(Finding(check=self.check.name, **vars(problem)))
        except NotApplicableError as reason:
            self.not_applicable = str(reason)
        except Exception as error:
            self.failure = explain(error)


def _record(health: Health, run: _Run, failure: str | None) -> None:
    name = run.check.name
    health.findings.extend(run.findings)
    if failure is not None:
        health.could_not_run[name] = failure
        health.findings.append(Finding(name, "could not run", "node", Verdict.UNKNOWN, Action.NONE, failure))
    elif run.not_applicable is not None:
        health.not_applicable[name] = run.not_applicable
    else:
        health.ran.append(name)
