# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from typing import Any

from ..plugin_utils._bringup.records import read_record
from ..plugin_utils._ssh.node_action import NodeAction


class ActionModule(NodeAction):
    def perform(self) -> dict[str, Any]:
        name = self.task_vars["inventory_hostname"]
        node = self.ask_node(dict(self._task.args))
        # A host that is going down may let us in, and then take the module's files away from under it.
        is_unsteady = node.get("failed") or node.get("booted") is False
        if is_unsteady and time.time() < read_record(self.state_dir, name).booting_until:
            node = {"changed": False, "login": "refused", "reason": "It is in the middle of a reboot."}
        return {**node, "host": name}
