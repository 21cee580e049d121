# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..module_utils._bmc.health.readings import Readings
from ..module_utils._core.errors import FleetError, explain
from ..module_utils._core.steps import Target
from ..module_utils._node.health.result import Health
from ..module_utils._node.health.settings import Settings
from ..plugin_utils._bmc_health.examiner import Examiner
from ..plugin_utils._bmc_health.faults import EVENTS
from ..plugin_utils._bmc_health.result import facts, host_result, part_serials
from ..plugin_utils._bmc_health.rules import RULES, Rulebook
from ..plugin_utils._fleet.bmc_action import BmcAction
from ..plugin_utils._fleet.passes import FleetRun
from ..plugin_utils._fleet.untrusted import as_text
from ..plugin_utils._fleet.variables import HostVariables, plain_data
from ..plugin_utils._sweep.spool import Spool

_LOG_ENTRIES = 50
_LOG_ENTRIES_AFTER_A_BURST = 1024


class ActionModule(BmcAction):
    def perform(self) -> dict[str, Any]:
        self._rulebook = Rulebook(self.names("skip_checks"))
        self._examiner = Examiner(self.state_dir, self.check_mode, self.flag("acknowledge", default=False))
        self._settings: dict[str, Settings] = {}
        self._serials: dict[str, str | None] = {}
        self._health: dict[str, Health] = {}
        self._parts: dict[str, dict[str, str]] = {}
        if sweep := self.text("sweep"):
            return self._join(Spool(Path(sweep)))
        return as_text(super().perform())

    def single_target(self) -> Target:
        site_profiles = plain_data(self._templar.template(self.task_vars.get("gpufleet_profiles")))
        return self._with(super().single_target(), self._rulebook.settings(self.text("profile"), site_profiles, {}))

    def fleet_target(self, host: HostVariables) -> Target:
        profile = self.text("profile") or host.text("node_profile")
        rules = {name: host.get(f"health_{name}") for name in RULES}
        settings = self._rulebook.settings(profile, host.get("gpufleet_profiles"), rules)
        return self._with(super().fleet_target(host), settings)

    def run_targets(self, targets: dict[str, Target], racks: dict[str, str | None]) -> FleetRun:
        run = super().run_targets(targets, racks)
        readings = _readings(run)
        behind = {
            name: replace(targets[name], fields={**targets[name].fields, **_after_a_burst(run, name)})
            for name in readings
            if self._examiner.needs_more_of_the_log(name, readings[name])
        }
        again = _readings(super().run_targets(behind, racks))
        for name in behind:
            if name in again:
                readings[name] = again[name]
            else:
                readings[name].unread["log"] = "The BMC did not give the rest of its new log entries. Run again."

        for name in readings:
            try:
                health = self._examiner.examine(name, readings[name], self._settings[name])
            except Exception as error:
                del run.finished[name]
                run.failed[name] = explain(error)
            else:
                self._health[name] = replace(health, facts=facts(readings[name]))
                self._parts[name] = part_serials(readings[name])
                run.finished[name].result = host_result(health, readings[name])
        run.changed |= self._examiner.acknowledged
        return run

    def _with(self, target: Target, settings: Settings) -> Target:
        self._settings[target.name], self._serials[target.name] = settings, target.fields["serial"]
        target.fields["log_entries"] = 0 if EVENTS.name in settings.skip_checks else _LOG_ENTRIES
        return target

    def _join(self, spool: Spool) -> dict[str, Any]:
        """Whatever goes wrong with the BMCs, the sweep must get to its report."""
        if self._task.args.get("hosts") is None:
            raise FleetError("sweep needs hosts.")
        try:
            result = super().perform()
        except FleetError as error:
            result = {"changed": False, "failed_hosts": dict.fromkeys(self.names("hosts"), str(error))}
        for name, reason in result["failed_hosts"].items():
            settings = self._settings.get(name, Settings())
            self._health[name] = self._examiner.without_readings(self._serials.get(name), reason, settings)
        spool.put_bmcs(self._health, self._parts)
        return {"changed": result["changed"]}


def _after_a_burst(run: FleetRun, name: str) -> dict[str, Any]:
    return {"log_entries": _LOG_ENTRIES_AFTER_A_BURST, "pin": run.finished[name].memo["pin"], "must_pin": False}


def _readings(run: FleetRun) -> dict[str, Readings]:
    return {name: Readings.from_json(str(step.result["readings"])) for name, step in run.finished.items()}
