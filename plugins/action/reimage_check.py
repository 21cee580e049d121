# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.errors import FleetError
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._reimage.selection import check_limit, why_not_eligible

ARGUMENT_SPEC: dict[str, Any] = {"hosts": {"type": "list", "elements": "str", "required": True}}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        selected = [str(name) for name in self.options(ARGUMENT_SPEC)["hosts"]]
        check_limit(self.task_vars.get("ansible_limit"), selected, self.task_vars["groups"])
        problems = [f"{name}: {reason}" for name in selected if (reason := why_not_eligible(self.host(name)))]
        if problems:
            raise FleetError(" ".join([*problems, "Nothing was changed."]))
        return {"changed": False, "hosts": selected}
