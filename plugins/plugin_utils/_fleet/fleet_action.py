"""The action's side of a task that serves one target or the whole fleet. `_core/steps.py` has the protocol."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.errors import FleetError, Reason
from ...module_utils._core.steps import Step, Target
from .controller_action import ControllerAction
from .passes import FleetRun, LostDelegateError, Pacing, Pass, Passes
from .results import fleet_result, single_result
from .set_aside import set_aside
from .variables import HostVariables


class FleetAction(ControllerAction):
    """With `hosts`, a bad host goes into `failed_hosts` and the task succeeds. Without, the task fails."""

    secret_options: tuple[str, ...] = ()
    """These never reach the module as options. They travel in the targets' fields."""
    timeout_variable: str | None = None
    """The one from which the playbooks take `wait_timeout`."""

    @abstractmethod
    def single_target(self) -> Target:
        """Build the one target from the task's options."""

    @abstractmethod
    def fleet_target(self, host: HostVariables) -> Target:
        """Build a target from the inventory. A `FleetError` fails this host alone."""

    def perform(self) -> dict[str, Any]:
        if self._task.args.get("hosts") is None:
            target = self.single_target()
            return single_result(target.name, self.run_targets({target.name: target}, racks={}))

        targets, racks, unusable = {}, {}, {}
        for name in self.names("hosts"):
            try:
                host = self.host(name)
                racks[name] = host.text("node_rack")
                targets[name] = self.fleet_target(host)
            except FleetError as error:
                unusable[name] = str(error)
        run = self.run_targets(targets, racks)
        run.failed.update(unusable)
        result = fleet_result(run)
        return set_aside(result) if self.flag("to_file", default=False) else result

    def text(self, option: str) -> str | None:
        """Null and the empty string count as not given."""
        value = self._task.args.get(option)
        return None if value is None or value == "" else str(value)

    def flag(self, option: str, default: bool) -> bool:
        value = self._task.args.get(option)
        try:
            return default if value is None else bool(boolean(value))
        except TypeError:
            raise FleetError(f"{option} must be true or false.") from None

    def names(self, option: str) -> list[str]:
        """The names in a list, between commas, or among a dictionary's keys."""
        value = self._task.args.get(option) or []
        entries = value if isinstance(value, (list, tuple, Mapping)) else str(value).split(",")
        return list(filter(None, (str(entry).strip() for entry in entries)))

    def run_targets(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        return self.run_passes(targets, racks) if targets else FleetRun()

    def run_passes(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        return Passes(targets, racks, self.call_module, self.show, timeout_variable=self.timeout_variable).run()

    def call_module(self, targets: list[Target]) -> Pass:
        left_out = {"hosts", *self.secret_options}
        options = {name: value for name, value in self._task.args.items() if name not in left_out}
        options["targets"] = json.dumps([asdict(target) for target in targets])
        try:
            reply = self._execute_module(module_args=options, task_vars=self.task_vars)
        except AnsibleConnectionFailure as error:
            where = self._task.delegate_to or self.task_vars["inventory_hostname"]
            raise LostDelegateError(f"This step runs on {where}, which cannot be reached: {error.message}") from None
        if reply.get("failed"):
            raise FleetError(" ".join(filter(None, [reply.get("msg"), reply.get("module_stderr")])))
        steps = {name: Step(**step) for name, step in reply["steps"].items()}
        kinds = reply["failure_kinds"]
        failures = {name: Reason.of_kind(kinds.get(name), text) for name, text in reply["failures"].items()}
        return Pass(steps, failures, Pacing(**reply["pacing"]), reply["finished_word"])
