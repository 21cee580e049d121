# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any

from ..module_utils._core.errors import FleetError
from ..plugin_utils._bringup.plan import Observation
from ..plugin_utils._bringup.records import HostRecord, read_records
from ..plugin_utils._first_server.action import FirstServerAction
from ..plugin_utils._first_server.attempt import Attempt
from ..plugin_utils._first_server.plan import doubt_about, note_an_answer, plan_install

ARGUMENT_SPEC: dict[str, Any] = {
    "node": {"type": "dict", "required": True},
    "bmcs": {"type": "dict", "required": True},
    "settings": {"type": "dict", "required": True},
    "confirmed_empty": {"type": "list", "elements": "str", "default": []},
    "start_over": {"type": "bool", "default": False},
}


class ActionModule(FirstServerAction):
    def perform(self) -> dict[str, Any]:
        options, name, attempt = self.options(ARGUMENT_SPEC), self.server.name, self.read_attempt()
        if name in options["bmcs"]["failed_hosts"]:
            raise FleetError(options["bmcs"]["failed_hosts"][name])
        bmc = options["bmcs"]["hosts"][name]
        seen = self._observe(options, bmc["power_state"], attempt)
        if not self.check_mode:
            note_an_answer(seen, self.workplace, attempt)
        plan = plan_install(seen, attempt, bmc["boot"]["device"], options["start_over"])
        if plan.install:
            self.settings(options["settings"])
            if not self.check_mode:
                self.workplace.create()

        self.show(f"{name} {plan.summary}")
        return {
            **asdict(plan),
            "changed": False,
            "download": str(self.workplace.download),
            "medium": str(self.workplace.medium),
        }

    def _observe(self, options: dict[str, Any], power: str, attempt: Attempt) -> Observation:
        name, now, records = self.server.name, time.time(), read_records(self.state_dir)
        record = records.get(name, HostRecord())
        others = [other for other in self.task_vars["groups"].get("gpu_nodes", []) if other != name]
        return Observation(
            login=options["node"]["login"],
            login_reason=options["node"].get("reason", ""),
            power=power,
            recorded_os=record.os,
            booting=now < record.booting_until,
            recently_empty=now < record.empty_until,
            confirmed_empty=name in options["confirmed_empty"],
            doubt_about_cluster=doubt_about(attempt, others, records),
        )
