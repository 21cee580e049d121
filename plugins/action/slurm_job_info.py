# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._repair.schedulers import out_of_reach, slurm_places


class ActionModule(ControllerAction):
    """Gives the module what the inventory says of Slurm."""

    def perform(self) -> dict[str, Any]:
        hosts = (host for host in self._task.args.get("hosts", ()) if host in self.task_vars["hostvars"])
        names = {host: name for host in hosts if (name := self.host(host).text("slurm_node_name"))}
        options = {**slurm_places(self), "node_names": names, **self._task.args}
        try:
            return as_text(self._execute_module(module_args=options, task_vars=self.task_vars))
        except AnsibleConnectionFailure as error:
            host = self._task.delegate_to or self.task_vars["inventory_hostname"]
            raise out_of_reach(host, error) from None
