"""The base of our action plugins."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._core.errors import FleetError
from .._access.discovered import Discovered
from .roster import refuse_a_slice
from .state_dir import state_dir
from .variables import HostVariables


class ControllerAction(ActionBase):
    """Gives `perform` the inventory and the state directory, and fails the task cleanly on a `FleetError`."""

    _supports_check_mode = True
    task_vars: dict[str, Any]

    @abstractmethod
    def perform(self) -> dict[str, Any]:
        """Return the task's result."""

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, self.task_vars)
        try:
            refuse_a_slice(self.task_vars)
            result.update(self.perform())
        except FleetError as error:
            result.update(failed=True, msg=str(error))
        finally:
            ActionBase._remove_tmp_path(self, self._connection._shell.tmpdir)
        return result

    def options(self, argument_spec: dict[str, Any]) -> dict[str, Any]:
        """Check the task's options, and fill in the defaults."""
        checked = ArgumentSpecValidator(argument_spec).validate(self._task.args)
        if checked.error_messages:
            raise FleetError(" ".join(checked.error_messages))
        return dict(checked.validated_parameters)

    def host(self, name: str) -> HostVariables:
        return HostVariables(name, self.task_vars, self._templar, lambda: self.discovered)

    @cached_property
    def discovered(self) -> Discovered:
        """Read once for all the task's hosts."""
        return Discovered(self.state_dir)

    def show(self, line: str) -> None:
        # Where ok and skipped hosts are hidden, Ansible prints a task's heading only once it has a result.
        Display().display(f"{self._task.name or self._task.action}: {line}")

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def state_dir(self) -> Path:
        return state_dir(self.task_vars, self._templar)
