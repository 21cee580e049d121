# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any

from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.set_aside import hosts_of
from ..plugin_utils._report.text import stamp
from ..plugin_utils._triage.floor_list import FloorList
from ..plugin_utils._triage.triage import Triage

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "results": {"type": "list", "elements": "dict", "default": []},
    "running_hosts": {"type": "list", "elements": "str", "default": []},
    "bmcs": {"type": "dict", "default": {}},
    "maas": {"type": "dict", "default": {}},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        triage = Triage(
            hosts=[self.host(name) for name in options["hosts"]],
            results=options["results"],
            running=set(options["running_hosts"]),
            bmcs=hosts_of(options["bmcs"]),
            machines=hosts_of(options["maas"]),
            now=stamp(time.time()),
        )
        found = triage.visits()
        result = {"changed": False, "hosts": {name: asdict(visit) for name, visit in found.items()}}
        if self.check_mode:
            return result
        floor_list = FloorList(self.state_dir)
        inventory = set(self.task_vars["groups"]["all"])
        visits = floor_list.update(found, keep=lambda visit: visit.host in inventory and not triage.has_settled(visit))
        return {**result, "listed": len(visits), "path": str(floor_list.csv_path)}
