# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..module_utils._ansible.fabric import SOURCE_OPTIONS
from ..module_utils._core.findings import Verdict, worst_verdict
from ..module_utils._fabric.connection import FILE
from ..module_utils._fabric.graph import to_data
from ..module_utils._fabric.look import Look
from ..module_utils._fabric.model import Fabric
from ..module_utils._fabric.routing import FAT_TREE_ENGINES
from ..plugin_utils._fabric.action import GRAPH_OPTION, FabricAction
from ..plugin_utils._fabric.findings import MOST_IN_A_RESULT, count_verdicts
from ..plugin_utils._fabric.graph_file import Section
from ..plugin_utils._fabric.health.cable_serials import put_cable_serials
from ..plugin_utils._fabric.health.examination import Rules, examine, examine_saved
from ..plugin_utils._fabric.health.history import read_history, write_history
from ..plugin_utils._fabric.health.limits import Limits
from ..plugin_utils._fabric.isolation.record import Record
from ..plugin_utils._fleet.state_dir import locked

ARGUMENT_SPEC: dict[str, Any] = {
    **SOURCE_OPTIONS,
    **GRAPH_OPTION,
    "thresholds": {"type": "dict", "default": {}},
    "routing_engines": {"type": "list", "elements": "str", "default": list(FAT_TREE_ENGINES)},
    "acknowledge": {"type": "list", "elements": "str", "default": []},
    "history": {"type": "path"},
}


class ActionModule(FabricAction):
    argument_spec = ARGUMENT_SPEC

    def perform(self) -> dict[str, Any]:
        limits = Limits.given(self.params["thresholds"] or {})
        acknowledged = [name for name in self.params["acknowledge"] or [] if name.strip()]
        fabric = self.graph.fabric
        is_saved = fabric.source == FILE or self.connection.source == FILE
        section = examine_saved(fabric) if is_saved else self._examine(fabric, limits, acknowledged)
        self.graph.put("health", section)

        findings = [found.finding for found in section.findings]
        return {
            "changed": bool(acknowledged) and not is_saved,
            "verdict": (Verdict.UNKNOWN if is_saved else worst_verdict(findings)).value,
            "counts": count_verdicts(section.findings),
            "findings": [found.to_dict() for found in section.findings[:MOST_IN_A_RESULT]],
            "summary": section.summary,
            "section": str(self.graph.section_path("health")),
        }

    def _examine(self, fabric: Fabric, limits: Limits, acknowledged: list[str]) -> Section:
        origin = self.connection.telemetry_url or self.connection.source
        rules = Rules(limits, self.params["routing_engines"] or [], acknowledged, origin)
        path = Path(self.params["history"] or self.state_dir / "fabric" / "health" / "history.json").absolute()
        if not self.check_mode:
            # This makes the state directory with its proper mode.
            with locked(self.state_dir):
                pass
        # The lock covers the look too. Older totals that were stored after newer ones would count a rise twice.
        with nullcontext() if self.check_mode else locked(path.parent):
            history = read_history(path)
            look = Look.from_data(self.call("fabric_health", fabric=to_data(fabric))) if fabric.links else Look()
            section = examine(fabric, look, history, Record(self.state_dir).history, rules, time.time())
            if not self.check_mode:
                write_history(path, history)
        put_cable_serials(self.graph, look.cable_serials)
        return section
