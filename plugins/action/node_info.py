# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..plugin_utils._ssh.node_action import NodeAction


class ActionModule(NodeAction):
    def perform(self) -> dict[str, Any]:
        return {**self.ask_node(dict(self._task.args)), "host": self.task_vars["inventory_hostname"]}
