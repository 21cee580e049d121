# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._fabric.action import GRAPH_OPTION, FabricAction
from ..plugin_utils._report.fabric_page.page import fabric_page
from ..plugin_utils._report.fabric_report import STEPS, build_fabric_report, fabric_json, fabric_lines
from ..plugin_utils._report.files import write_page

ARGUMENT_SPEC: dict[str, Any] = {
    **GRAPH_OPTION,
    "report_dir": {"type": "path"},
    "fail_on": {"type": "list", "elements": "str", "choices": ["faulty", "unknown", "degraded"], "default": []},
}


class ActionModule(FabricAction):
    argument_spec = ARGUMENT_SPEC

    def perform(self) -> dict[str, Any]:
        sections = {name: section for name in STEPS if (section := self.graph.section(name))}
        report = build_fabric_report(self.graph.fabric, sections)
        # The table comes first, so that a full disk does not hide it.
        Display().banner("FABRIC")
        Display().display("\n".join(fabric_lines(report)))

        contents = {
            "json": ("fabric.json", json.dumps(fabric_json(report)) + "\n"),
            "html": ("fabric.html", fabric_page(report)),
        }
        paths = write_page(contents, Path(self.params["report_dir"] or self.state_dir / "reports"))
        Display().display("\n".join(["", *(f"{kind + ':':8} {path}" for kind, path in paths.items())]))

        is_refused = any(report.counts[verdict] for verdict in self.params["fail_on"])
        return {
            "changed": False,
            "summary": {"verdict": report.verdict.value, "counts": report.counts, "steps": list(sections)},
            "reports": {kind: str(path) for kind, path in paths.items()},
            "failure": f"{report.headline}." if is_refused else "",
        }
