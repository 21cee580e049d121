"""Get one host's verdict, by whatever connection: fetch the published one, or else have the checks run."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils._core.commands import CommandTimeoutError, Completed, TooMuchOutputError
from ...module_utils._core.errors import FleetError, explain
from ...module_utils._core.sizes import in_units
from ...module_utils._node.health.engine import GRACE_SECONDS
from .._fleet.variables import HostVariables
from .._fleet.warning import warn
from .._report.gathered import Gathered
from .._ssh.endpoint import SshDefaults, connect_seconds
from . import problems, questions
from .answers import is_under_test, read_checked, read_published
from .history import Histories
from .openssh import MOST_BYTES
from .privileges import RunDefaults, Sudo, pythons
from .problems import NoVerdictError
from .settings import host_settings

_SECONDS_AFTER_CONNECTING = 10
_SECONDS_TO_START_CHECKS = 10

Run = Callable[[str, float, bytes], Completed]
"""Runs a script for `sh` on the host, under a deadline and with this input."""


@dataclass(frozen=True)
class Sweep:
    """What holds for all hosts."""

    ssh: SshDefaults
    run: RunDefaults
    histories: Histories
    fresh: bool = False
    fetch_timeout: float | None = None


@dataclass(frozen=True)
class PlannedCheck:
    script: str
    seconds: float
    settings: dict[str, Any]


class Visit:
    """Only `fetch` and `check` may run in a thread. The rest evaluates variables, for which Ansible allows none."""

    def __init__(self, host: HostVariables, sweep: Sweep) -> None:
        self.host = host
        self.own_names = [host.name, host.first_text("ansible_ssh_host", "ansible_host") or host.name]
        self.fetch_seconds = sweep.fetch_timeout or connect_seconds(host, sweep.ssh) + _SECONDS_AFTER_CONNECTING
        self._sweep = sweep
        self._is_installed = False
        self._is_under_test = False

    def fetch(self, run: Run, blank: Gathered) -> Gathered | None:
        """None means that the checks must run. Even for fresh ones this comes first, to find hung hosts sooner."""
        asked_at = time.time()
        try:
            done = run(questions.FETCH, self.fetch_seconds, b"")
        except CommandTimeoutError:
            raise problems.no_answer(self.fetch_seconds) from None
        published = read_published(done, self.own_names)
        self._is_installed, self._is_under_test = published is not None, is_under_test(done)
        if published is None or self._sweep.fresh:
            return None
        source = "published" if published.document is not None else None
        fetched = replace(blank, source=source, document=published.document, problem=published.problem)
        seen_at = asked_at - published.age
        return replace(fetched, seen_at=seen_at, boot_id=published.boot_id, is_under_test=self._is_under_test)

    def plan_check(self, sudo: Sudo | None) -> PlannedCheck:
        settings = host_settings(self.host)
        seconds = self.fetch_seconds + _SECONDS_TO_START_CHECKS + settings.timeout + GRACE_SECONDS
        script = questions.check_script(pythons(self.host, self._sweep.run), sudo, seconds)
        return PlannedCheck(script, seconds, settings.to_dict())

    def check(self, run: Run, blank: Gathered, plan: PlannedCheck) -> Gathered:
        request = {"settings": plan.settings, "is_installed": self._is_installed, "kept": {}, "unreadable": None}
        try:
            request["kept"] = self._sweep.histories.read(self.host.name)
        except FleetError as error:
            # The checks still run, so that this hides no fault.
            request["unreadable"] = f"On the controller, {error}"
        asked_at = time.time()
        try:
            answer = read_checked(run(plan.script, plan.seconds, questions.check_input(request)), self.own_names)
        except CommandTimeoutError:
            raise problems.checks_hang(plan.seconds) from None
        try:
            self._sweep.histories.write(self.host.name, answer.get("kept"))
        except FleetError as error:
            warn(f"The next sweep cannot tell how counters grew: {error}")
        document = answer["document"]
        checked = replace(blank, source="checked", document=document, is_under_test=self._is_under_test)
        return replace(checked, seen_at=asked_at, boot_id=document.get("boot_id"))


def blank_for(host: HostVariables) -> Gathered:
    """What the inventory knows. A unit that is no whole number only costs the host its place on the map."""
    unit = host.text("node_unit") or ""
    return Gathered(
        host.name, host.text("node_rack"), int(unit) if unit.isdecimal() else None, host.text("node_profile")
    )


def without_verdict(blank: Gathered, error: Exception) -> Gathered:
    if isinstance(error, NoVerdictError):
        problem = (error.code, str(error))
    elif isinstance(error, TooMuchOutputError):
        limit = in_units(MOST_BYTES)
        problem = (
            "no verdict",
            f"It printed over {limit}, far more than a verdict. Check the account's shell profile.",
        )
    else:
        problem = ("not asked", explain(error))
    return replace(blank, problem=problem)
