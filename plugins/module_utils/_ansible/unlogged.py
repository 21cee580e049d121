"""For modules whose options are secret or large."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule


class UnloggedModule(AnsibleModule):
    """Ansible writes a task's options to the host's journal, and fails to mask a nested secret of several lines."""

    def log(self, msg: Any, log_args: Any = None) -> None:
        pass

    def _log_invocation(self) -> None:
        """Ansible would still search large options for secrets, for a line that is then dropped."""
