# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import Any

from ..module_utils._core.errors import FleetError
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.roster import is_a_slice, whole_fleet
from ..plugin_utils._heal.out_of_service import hosts_to_withhold
from ..plugin_utils._report.report import build_report
from ..plugin_utils._ssh.endpoint import configured_defaults
from ..plugin_utils._sweep.gathering import Gathering
from ..plugin_utils._sweep.history import Histories
from ..plugin_utils._sweep.own_connection import ask_through_ansible
from ..plugin_utils._sweep.privileges import run_defaults
from ..plugin_utils._sweep.reporting import failure, publish, show, summary
from ..plugin_utils._sweep.spool import Spool
from ..plugin_utils._sweep.visit import Sweep, Visit, blank_for

ARGUMENT_SPEC: dict[str, Any] = {
    "step": {"type": "str", "choices": ["gather", "fabric", "ask", "report"], "default": "gather"},
    "sweep": {"type": "path"},
    "error": {"type": "str"},
    "hosts": {"type": "list", "elements": "str"},
    "fresh": {"type": "bool", "default": False},
    "width": {"type": "int", "default": 64},
    "fetch_timeout": {"type": "float"},
    "report_dir": {"type": "path"},
    "fail_on": {"type": "list", "elements": "str", "choices": ["faulty", "unknown", "degraded"], "default": []},
    "write_files": {"type": "bool", "default": True},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        needed = "hosts" if options["step"] == "gather" else "sweep"
        if options[needed] is None:
            raise FleetError(f"The step {options['step']} needs `{needed}`.")
        if options["step"] == "gather":
            return self._gather(options)
        spool = Spool(Path(options["sweep"]))
        if options["step"] == "fabric":
            spool.put_fabric(options["error"])
            return {"changed": False}
        return self._ask(spool) if options["step"] == "ask" else self._report(spool, options["write_files"])

    def _gather(self, options: dict[str, Any]) -> dict[str, Any]:
        for name in ("width", "fetch_timeout"):
            if options[name] is not None and not options[name] > 0:
                raise FleetError(f"{name} must be more than 0, not {options[name]}.")
        names = [str(name) for name in options.pop("hosts")]
        options["started_at"] = time.time()
        options["state_dir"] = str(self.state_dir.absolute())
        options["report_dir"] = str(Path(options["report_dir"] or self.state_dir / "reports").absolute())
        options["is_partial"] = not set(names).issuperset(whole_fleet(self.task_vars))
        options["is_a_slice"] = is_a_slice(self.task_vars)
        options["bmc_hosts"] = [name for name in names if self._has_a_bmc_to_ask(name)]

        gathering = Gathering(self._sweep(options), options["width"], self.show)
        gathering.run(names, self.host)
        waiting = sorted(gathering.left_to_ansible)
        if waiting:
            self.show(f"{len(waiting)} left to Ansible's own connection")
        spool = Spool.create(options, gathering.gathered.values(), [gathering.gathered[name] for name in waiting])
        # The play of the later steps needs a host even when none is left to ask.
        later = {"next_hosts": waiting or names[:1], "bmc_hosts": options["bmc_hosts"]}
        return {"changed": False, "sweep": str(spool.directory), "fabric_graph": str(spool.graph.path), **later}

    def _has_a_bmc_to_ask(self, name: str) -> bool:
        try:
            host = self.host(name)
            return host.flag("health_bmc", default=True) and host.text("bmc_address") is not None
        except FleetError:
            # The task that asks the BMCs then reports the mistake for this host.
            return name in self.task_vars["hostvars"] and "bmc_address" in self.host(name)

    def _ask(self, spool: Spool) -> dict[str, Any]:
        name = str(self.task_vars["inventory_hostname"])
        if spool.is_waiting_for(name):
            host = self.host(name)
            spool.put(ask_through_ansible(self, Visit(host, self._sweep(spool.options())), blank_for(host)))
        return {"changed": False}

    def _report(self, spool: Spool, write_files: bool) -> dict[str, Any]:
        options = spool.options()
        fabric = spool.fabric(whole_fleet(self.task_vars))
        report = build_report(spool.gathered(), time.time(), fabric)
        directory, paths = Path(options["report_dir"]), {}
        if write_files:
            find_out = partial(hosts_to_withhold, self.task_vars, self._templar, directory)
            paths = publish(report, directory, options["is_partial"], Path(options["state_dir"]), find_out)
        else:
            show(report)
        return {
            "changed": False,
            "summary": {**summary(report), "reports": paths},
            "metrics": "" if options["is_partial"] else paths.get("metrics", ""),
            "failure": failure(report, options["fail_on"]),
        }

    def _sweep(self, options: dict[str, Any]) -> Sweep:
        histories = Histories(Path(options["state_dir"]), is_read_only=self.check_mode)
        return Sweep(configured_defaults(), run_defaults(), histories, options["fresh"], options["fetch_timeout"])
