"""The base of actions that ask a host how it is, and for which no answer is an answer too."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure

from .._fleet.controller_action import ControllerAction
from .refusals import read_refusal


class NodeAction(ControllerAction):
    def ask_node(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return what the `node_info` module says, or why it could not be asked."""
        try:
            return dict(self._execute_module("gpufleet.cluster.node_info", options, task_vars=self.task_vars))
        except AnsibleConnectionFailure as error:
            # The host may go down while it holds the directory, and there is then nobody to clean up with.
            self._connection._shell.tmpdir = None
            refusal = read_refusal(str(error))
            return {"changed": False, "login": "silent" if refusal.silent else "refused", "reason": refusal.reason}
