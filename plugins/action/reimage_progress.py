# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.state_dir import locked
from ..plugin_utils._reimage.progress import DONE, INSTALLED, INSTALLING, read_progress, write_progress

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "stage": {"type": "str", "choices": [INSTALLED, DONE], "required": True},
}
_COMES_AFTER = {INSTALLED: INSTALLING, DONE: INSTALLED}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        stage, advanced = str(options["stage"]), []
        for name in [] if self.check_mode else options["hosts"]:
            with locked(self.state_dir):
                progress = read_progress(self.state_dir, name)
                if progress and progress.stage == _COMES_AFTER[stage]:
                    write_progress(self.state_dir, name, replace(progress, stage=stage, updated=time.time()))
                    advanced.append(name)
        return {"changed": False, "hosts": advanced}
