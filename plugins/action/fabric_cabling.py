# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ..module_utils._core.errors import FleetError
from ..module_utils._fabric.model import LANE_GBPS
from ..plugin_utils._fabric.action import GRAPH_OPTION, FabricAction
from ..plugin_utils._fabric.cabling.check import check_cabling
from ..plugin_utils._fabric.cabling.floor_list import write_floor_list
from ..plugin_utils._fabric.cabling.plan import Plan
from ..plugin_utils._fabric.cabling.ports import read_host_ports
from ..plugin_utils._fabric.cabling.reader import read_plan
from ..plugin_utils._fabric.cabling.settings import Settings
from ..plugin_utils._fabric.findings import MOST_IN_A_RESULT, count_verdicts
from ..plugin_utils._fabric.isolation.record import Record
from ..plugin_utils._fabric.labelling import InventoryHost
from ..plugin_utils._fleet.state_dir import locked

ARGUMENT_SPEC: dict[str, Any] = {
    **GRAPH_OPTION,
    "plan": {"type": "list", "elements": "path", "default": []},
    "columns": {"type": "dict", "default": {}},
    "worksheets": {"type": "list", "elements": "str", "default": []},
    "encoding": {"type": "str"},
    "host_ports": {"type": "dict", "default": {}},
    "link_speed": {"type": "str", "choices": list(LANE_GBPS)},
    "link_width": {"type": "int", "choices": [1, 2, 4, 8, 12]},
    "dest": {"type": "path"},
}
_SECTION = "cabling"


class ActionModule(FabricAction):
    argument_spec = ARGUMENT_SPEC

    def perform(self) -> dict[str, Any]:
        outcome = check_cabling(self.graph.fabric, self._plan(), self._settings())
        self.graph.put(_SECTION, outcome.section)
        dest = self._dest()
        listed = write_floor_list(dest, outcome.instructions)
        findings = outcome.findings
        return {
            "changed": False,
            "verdict": outcome.verdict.value,
            "summary": outcome.summary,
            "counts": count_verdicts(findings),
            "findings": [{**found.finding.to_dict(), "hosts": found.hosts} for found in findings[:MOST_IN_A_RESULT]],
            "section": str(self.graph.section_path(_SECTION)),
            "listed": listed,
            "dest": str(dest),
        }

    def _plan(self) -> Plan | None:
        options = self.params
        paths = [Path(path) for path in options["plan"] or () if path]
        return read_plan(paths, options["columns"], options["worksheets"] or (), options["encoding"]) if paths else None

    def _settings(self) -> Settings:
        return Settings(
            host_ports=read_host_ports(self.params["host_ports"] or {}),
            link_speed=self.params["link_speed"],
            link_width=self.params["link_width"],
            taken_out=list(Record(self.state_dir).out),
            inventory_names=self.task_vars["groups"]["all"],
            inventory_host=cache(self._inventory_host),
        )

    def _inventory_host(self, name: str) -> InventoryHost:
        if name not in self.task_vars["hostvars"]:
            return InventoryHost()
        try:
            return InventoryHost.of(self.host(name))
        except FleetError as error:
            raise FleetError(f"{name}: {error}") from None

    def _dest(self) -> Path:
        if self.params["dest"]:
            return Path(self.params["dest"]).absolute()
        # This makes the state directory with its proper mode.
        with locked(self.state_dir):
            return self.state_dir / "reports" / "cabling.csv"
