# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: roster
short_description: Tell each slice of an AWX job about the whole fleet
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - AWX gives a slice only its own hosts, but all the variables of the group C(all). This adds no host, and sets
    C(gpufleet_roster) there to the names of the GPU nodes, and the addresses of the other hosts.
  - It sees the sources that were read before it, so its file's name must sort last, as C(zz.roster.yml) does.
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [gpufleet.cluster.roster]
"""

EXAMPLES = r"""
# zz.roster.yml
plugin: gpufleet.cluster.roster
"""

from pathlib import Path
from typing import Any

from ansible.vars.plugins import get_vars_from_path

from ..module_utils._core.errors import FleetError
from ..plugin_utils._fleet.roster import ROSTER, SERVICE_GROUPS
from ..plugin_utils._inventory.source import Host, InventorySource, as_data

_TO_REACH_IT = ("ansible_host", "ansible_port", "ansible_user", "node_address")


class InventoryModule(InventorySource):
    NAME = "gpufleet.cluster.roster"

    def read_hosts(self, path: Path, use_cache: bool) -> list[Host]:
        inventory: Any = self.inventory
        members = {name: [host.name for host in group.get_hosts()] for name, group in inventory.groups.items()}
        if not members.get("gpu_nodes"):
            raise FleetError("No GPU node was read before it. Give it a name that sorts last, such as zz.roster.yml.")
        gpu_nodes = set(members["gpu_nodes"])
        serving = {name for group in SERVICE_GROUPS for name in members.get(group, [])}
        services, slurm_names = {}, {}
        for name, host in inventory.hosts.items():
            own = {**host.vars, **get_vars_from_path(self.loader, str(path.parent), [host], "all")}
            if "slurm_node_name" in own:
                slurm_names[name] = own["slurm_node_name"]
            if name in serving or name not in gpu_nodes:
                # A GPU node that serves must not come back as one of this slice's.
                groups = [each.name for each in host.groups if each.name in SERVICE_GROUPS or name not in gpu_nodes]
                addresses = {key: own[key] for key in _TO_REACH_IT if key in own}
                services[name] = {**addresses, "groups": as_data(sorted(set(groups) - {"all", "ungrouped"}))}
        lists = as_data({group: members.get(group, []) for group in ("gpu_nodes", "head")})
        inventory.set_variable("all", ROSTER, {**lists, "services": services, "slurm_names": slurm_names})
        return []
