# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..plugin_utils._access.rows import has_bmc
from ..plugin_utils._bringup.inventory_rules import CLUSTER_GROUPS, find_problems, is_deployed_by_maas
from ..plugin_utils._fleet.controller_action import ControllerAction

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "groups": {"type": "list", "elements": "str", "default": list(CLUSTER_GROUPS)},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        selected = [str(name) for name in options["hosts"]]
        # A host outside --limit can still own the address that a selected one claims.
        members = [str(name) for group in options["groups"] for name in self.task_vars["groups"].get(group, [])]
        hosts = {name: self.host(name) for name in dict.fromkeys([*members, *selected])}

        problems = find_problems(list(hosts.values()), self.state_dir)
        result = {"changed": False, "hosts": selected, "problems": problems}
        if problems:
            count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
            return {**result, "failed": True, "msg": f"The inventory has {count}. Nothing was changed."}
        return {
            **result,
            "bmc_hosts": [name for name in selected if has_bmc(hosts[name])],
            "maas_hosts": [name for name, host in hosts.items() if is_deployed_by_maas(host)],
        }
