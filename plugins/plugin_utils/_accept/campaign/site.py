"""What every step of `fleet_accept` needs of the place where it runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....module_utils._core.errors import explain
from ....module_utils._node.accept.standing import Standing
from ..._fabric.graph_file import GraphFile
from ..._fleet.controller_action import ControllerAction
from ..._fleet.variables import HostVariables
from ..._heal.out_of_service import hosts_to_withhold
from ..._ssh.endpoint import configured_defaults
from ..._sweep.history import Histories
from ..._sweep.privileges import run_defaults
from ..._sweep.problems import NeedsAnsibleError
from ..._sweep.visit import Sweep
from .books import Books
from .calls import OverOpenSsh, Purpose
from .errands import HOLD, STOP, Errand
from .lists import HostLists


@dataclass(frozen=True)
class Site:
    action: ControllerAction
    books: Books

    @property
    def fleet(self) -> list[str]:
        return [str(name) for name in self.action.task_vars["groups"].get("gpu_nodes", [])]

    @property
    def graph(self) -> GraphFile:
        return GraphFile.in_state_dir(self.action.state_dir)

    @property
    def lists(self) -> HostLists:
        state_dir = self.action.state_dir
        directory = Path(self.first_host.text("health_report_dir") or state_dir / "reports")
        return HostLists(directory.expanduser(), state_dir)

    @property
    def first_host(self) -> HostVariables:
        """The one in whose name the task runs."""
        return self.action.host(str(self.action.task_vars["inventory_hostname"]))

    def hosts_out_of_service(self) -> set[str]:
        return hosts_to_withhold(self.action.task_vars, self.action._templar, self.lists.directory)

    def purpose(self, run_id: str, only_looks: bool = False) -> Purpose:
        histories = Histories(self.action.state_dir, is_read_only=True)
        return Purpose(run_id, Sweep(configured_defaults(), run_defaults(), histories), only_looks)

    def stop_any_run(self, names: Sequence[str], width: int) -> dict[str, str]:
        """Why, by host, of those that did not confirm it."""
        ask, unheard = OverOpenSsh(self.purpose(""), self.action.host, width), {}
        for name, answer in ask(dict.fromkeys(names, Errand(STOP, 0))):
            if isinstance(answer, NeedsAnsibleError):
                unheard[name] = "It needs Ansible's own connection, and was not asked."
            elif not isinstance(answer, Standing):
                unheard[name] = explain(answer)
            elif answer.is_held:
                unheard[name] = answer.why_not
        return unheard


class Look:
    """Ask hosts whether they would let themselves be taken, and take none. Each is asked once."""

    def __init__(self, site: Site, run_id: str, width: int) -> None:
        self._ask = OverOpenSsh(site.purpose(run_id, only_looks=True), site.action.host, width)
        self._why_not: dict[str, str] = {}
        self.unasked: list[str] = []
        """They need Ansible's own connection, and count as idle until they are to be taken."""

    def __call__(self, names: Sequence[str]) -> dict[str, str]:
        """Why, by host, of those that would not."""
        for name, answer in self._ask({name: Errand(HOLD, 0) for name in names if name not in self._why_not}):
            if isinstance(answer, NeedsAnsibleError):
                self.unasked.append(name)
                self._why_not[name] = ""
            else:
                self._why_not[name] = answer.why_not if isinstance(answer, Standing) else explain(answer)
        return {name: self._why_not[name] for name in names if self._why_not[name]}
