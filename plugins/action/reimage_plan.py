# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import base64
import time
from typing import Any

from ..module_utils._core.errors import FleetError
from ..plugin_utils._bringup.holds import read_hands_off
from ..plugin_utils._bringup.records import editing_record
from ..plugin_utils._bringup.unaccepted import mark_unaccepted, needs_acceptance_when_new
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.set_aside import hosts_of
from ..plugin_utils._reimage.plan import Need, Observation, decide
from ..plugin_utils._reimage.progress import INSTALLING, Progress, read_progress, write_progress

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "nodes": {"type": "list", "elements": "dict", "required": True},
    "bmcs": {"type": "dict", "required": True},
    "maas": {"type": "dict", "required": True},
    "os_serials": {"type": "dict", "default": {}},
    "unreachable": {"type": "list", "elements": "str", "default": []},
    "again": {"type": "list", "elements": "str", "default": []},
}


class ActionModule(ControllerAction):
    def perform(self) -> dict[str, Any]:
        options = self._options = self.options(ARGUMENT_SPEC)
        self._progress = {str(name): read_progress(self.state_dir, name) for name in options["hosts"]}
        self._machines = hosts_of(options["maas"])
        self._hands_off = read_hands_off(self, self._progress)
        failures = {**options["maas"]["failed_hosts"], **options["bmcs"]["failed_hosts"]}
        observations = [self._observe(node) for node in options["nodes"] if node["host"] not in failures]

        installs, replaced = {}, {}
        for seen in observations:
            try:
                need = decide(seen)
                will_be_new = need is not Need.CONFIGURE and needs_acceptance_when_new(self.host(seen.name))
            except FleetError as error:
                failures[seen.name] = str(error)
                continue
            if will_be_new and not self.check_mode:
                mark_unaccepted(self.state_dir, [seen.name])
            if need is not Need.CONFIGURE:
                installs[seen.name] = seen.bmc["system_id"]
            if need is Need.WIPE:
                replaced[seen.name] = seen.installation
                self._note_start(seen)
            else:
                self.show(f"{seen.name} goes on from an earlier run. To start over, add -e reimage_again={seen.name}.")
        return {
            "changed": False,
            "install_hosts": list(installs),
            "bmc_system_ids": installs,
            "replace_installations": replaced,
            "failed_hosts": failures,
        }

    def _observe(self, node: dict[str, Any]) -> Observation:
        name, options = str(node["host"]), self._options
        return Observation(
            name=name,
            node=node,
            bmc=options["bmcs"]["hosts"][name],
            machine=self._machines[name],
            now=time.time(),
            os_serial=base64.b64decode(options["os_serials"].get(name, {}).get("content", "")).decode(errors="replace"),
            has_root_disk_choice=bool(self.host(name).get("os_root_disk")),
            may_be_unreachable=name in options["unreachable"],
            again=name in options["again"],
            progress=self._progress,
            hands_off=self._hands_off.get(name),
        )

    def _note_start(self, seen: Observation) -> None:
        if self.check_mode:
            return
        with editing_record(self.state_dir, seen.name) as record:
            # Or site.yml could find it released, take it for empty, and install without sparing the data drives.
            record.has_arrived()
            progress = Progress(INSTALLING, seen.installation, seen.os_disks, list(self._progress), seen.now, seen.now)
            write_progress(self.state_dir, seen.name, progress)
