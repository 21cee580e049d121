# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import contextlib
import json
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._core.errors import FleetError
from ..module_utils._core.names import host_ranges
from ..module_utils._core.wording import counted
from ..module_utils._node import nccl
from ..plugin_utils._accept.campaign.selection import leaves_of
from ..plugin_utils._fabric.graph_file import GraphFile
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._fleet.warning import warn
from ..plugin_utils._ledger.errors import LedgerError
from ..plugin_utils._ledger.of_site import open_site_ledger
from ..plugin_utils._train.command import LAUNCHERS, job_command, supervisor_options
from ..plugin_utils._train.failure_rate import WINDOW, node_mtbf_hours
from ..plugin_utils._train.placement import Placement, place_by_health

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "command": {"type": "raw", "required": True},
    "nodes": {"type": "int", "required": True},
    "spares": {"type": "int"},
    "idle_hosts": {"type": "list", "elements": "str", "required": True},
    "node_names": {"type": "dict", "default": {}},
    "health_reports": {"type": "dict", "required": True},
    "launcher": {"type": "str", "choices": list(LAUNCHERS), "default": "torchrun"},
    "ranks_per_node": {"type": "int"},
    "python": {"type": "str"},
    "image": {"type": "str"},
    "mounts": {"type": "list", "elements": "str", "default": []},
    "checkpoint_dir": {"type": "str"},
    "variables": {"type": "list", "elements": "str", "default": []},
    "options": {"type": "list", "elements": "str", "default": []},
}
_SHARE_OF_SPARES = 0.02
_WIDTH = 80


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        wishes = plain_data(self.options(ARGUMENT_SPEC))
        spares = math.ceil(wishes["nodes"] * _SHARE_OF_SPARES) if wishes["spares"] is None else wishes["spares"]
        if wishes["nodes"] < 1 or spares < 0:
            raise FleetError("train_nodes must be at least 1, and train_spares at least 0.")
        placement = self._place(wishes, spares)
        if len(placement.spares) < spares:
            warn(
                f"The job gets {counted(len(placement.spares), 'spare')}, not {spares}: no more nodes are fit and idle."
            )

        first = self.host(placement.hosts[0])
        ranks_per_node = wishes["ranks_per_node"] or first.profile.gpus.count
        if not ranks_per_node:
            raise FleetError(f"The profile of {first.name} has no count of GPUs. Set train_ranks_per_node.")
        settings = nccl.defaults(first.profile.fabric, first.get("infiniband_nccl_settings", {}), sets_roce=False)
        options = supervisor_options(wishes, placement, sorted({*settings, *wishes["variables"]}), self._mtbf())
        self._tell(placement)
        taken = [*placement.hosts, *placement.spares]
        return as_text(
            {
                "changed": False,
                "hosts": placement.hosts,
                "spares": placement.spares,
                "nodes": [wishes["node_names"].get(name, name) for name in taken],
                "addresses": {name: address for name in taken if (address := self.host(name).text("ansible_host"))},
                "groups": placement.groups,
                "gpus": first.profile.gpus.count,
                "nccl_settings": {name: str(value) for name, value in settings.items()},
                "arguments": [*options, "--", *job_command(wishes, ranks_per_node)],
            }
        )

    def _place(self, wishes: Mapping[str, Any], spares: int) -> Placement:
        idle, nodes = set(wishes["idle_hosts"]), wishes["nodes"]
        healthy, fit = (set(_listed(wishes["health_reports"], kind)) for kind in ("healthy", "usable"))
        if len(fit & idle) < nodes:
            raise FleetError(
                f"The job needs {counted(nodes, 'node')}. Of the {len(fit)} that are fit, {len(fit & idle)} are idle."
            )
        groups = self._groups(sorted(fit & idle))
        best = {name: group for name, group in groups.items() if name in healthy}
        placement = place_by_health(best, {name: groups[name] for name in groups.keys() - healthy}, nodes, spares)
        taken = {*placement.hosts, *placement.spares}
        if taken - healthy:
            warn(f"Too few nodes are healthy, so it gets degraded ones: {host_ranges(taken - healthy, _WIDTH)}.")
        profiles = {self.host(name).text("node_profile") or "none" for name in taken.union(best)}
        if len(profiles) > 1:
            raise FleetError(f"The nodes have the profiles {', '.join(sorted(profiles))}. Choose one with --limit.")
        return placement

    def _groups(self, hosts: list[str]) -> dict[str, str]:
        leaves: dict[str, str] = {}
        with contextlib.suppress(FleetError):
            leaves = leaves_of(GraphFile(self.state_dir / "fabric" / "graph.json").fabric)
        return {
            name: leaves.get(name)
            or leaves.get(name.split(".")[0])
            or f"rack {self.host(name).text('node_rack') or '?'}"
            for name in hosts
        }

    def _mtbf(self) -> float | None:
        now = time.time()
        with contextlib.suppress(LedgerError), open_site_ledger(self) as ledger:
            return node_mtbf_hours(ledger.read(now - WINDOW), len(self.task_vars["groups"].get("gpu_nodes", [])), now)
        return None

    def _tell(self, placement: Placement) -> None:
        spares = f"Spare: {host_ranges(placement.spares, _WIDTH)}." if placement.spares else "No spare."
        self.show(
            f"{host_ranges(placement.hosts, _WIDTH)}, in {counted(len(placement.groups), 'leaf group')}. {spares}"
        )


def _listed(reports: Mapping[str, str], kind: str) -> list[str]:
    try:
        return Path(reports[kind]).read_text(encoding="utf-8").split()
    except (KeyError, OSError):
        raise FleetError(f"health_reports has no readable list `{kind}`: {json.dumps(reports)}.") from None
