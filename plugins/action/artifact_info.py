# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._core.errors import FleetError
from ..module_utils._core.stored import stored_json
from ..plugin_utils._artifacts.listing import VERSION, as_lines, list_artifacts
from ..plugin_utils._artifacts.planned_host import RoleVariables
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._report.files import PARTIAL, write_files

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "report_dir": {"type": "path"},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        artifacts = list_artifacts(map(self.host, options["hosts"]), RoleVariables(self._loader))
        if not artifacts:
            raise FleetError("No host is in a group that the roles set up, such as gpu_nodes. Is the inventory right?")
        directory = Path(options["report_dir"] or self.state_dir / "reports").absolute()
        if self.task_vars.get("ansible_limit"):
            directory /= PARTIAL
        document = stored_json(VERSION, {"artifacts": artifacts})
        path = write_files({"json": ("artifacts.json", document)}, directory)["json"]
        Display().banner("ARTIFACTS")
        Display().display("\n".join([*as_lines(artifacts), f"json: {path}"]))
        return as_text({"changed": False, "artifacts": artifacts, "report": str(path)})
