# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

from ..plugin_utils._bringup.records import editing_record
from ..plugin_utils._bringup.unaccepted import mark_unaccepted, needs_acceptance_when_new
from ..plugin_utils._first_server.action import FirstServerAction
from ..plugin_utils._first_server.attempt import PREPARING, STAGES

ARGUMENT_SPEC: dict[str, Any] = {"stage": {"type": "str", "required": True, "choices": STAGES}}


class ActionModule(FirstServerAction):
    def perform(self) -> dict[str, Any]:
        stage = str(self.options(ARGUMENT_SPEC)["stage"])
        if not self.check_mode:
            self.workplace.write_attempt(replace(self.read_attempt(), stage=stage))
        if not self.check_mode and stage == PREPARING:
            if needs_acceptance_when_new(self.server):
                mark_unaccepted(self.state_dir, [self.server.name])
            with editing_record(self.state_dir, self.server.name) as record:
                record.note_empty(time.time())
        return {"changed": False, "stage": stage}
