# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._ansible.hca import FIRMWARE_OPTIONS
from ..module_utils._core.errors import FleetError
from ..module_utils._node.hca.images import Image
from ..plugin_utils._fleet.controller_action import ControllerAction
from ..plugin_utils._fleet.rollout import Rollout


class ActionModule(ControllerAction):
    """Asks the host what it needs, and sends images only to one whose turn it is."""

    def perform(self) -> dict[str, Any]:
        options = self.options(FIRMWARE_OPTIONS)
        if options["batch_size"] < 1:
            raise FleetError("batch_size must be at least 1.")
        # Before the module sees them: Ansible would log a URL with its password.
        images = [Image.from_options(image) for image in options["images"]]
        self._host = str(self.task_vars["inventory_hostname"])
        self._rollout = Rollout(self.state_dir, self.check_mode)
        self._sent: set[str] = set()

        plan = self._call({**options, "plan_only": True})
        if options["plan_only"] or not plan.get("due"):
            return plan
        if plan["to_burn"]:
            files = [self._verified_file(image) for image in images]
            if obstacles := self._rollout.admit(self._host, plan["to_burn"], options["batch_size"]):
                return {**plan, "pending": obstacles, "due": False}
            options["images"] = [
                {**entry, "src": self._send(file, index)} if file else entry
                for index, (entry, file) in enumerate(zip(options["images"], files))
            ]
        result = self._call(options)
        if result.get("failed"):
            # It keeps its place in the batch only if a card was touched.
            self._call({**options, "plan_only": True})
        return result

    def _call(self, options: dict[str, Any]) -> dict[str, Any]:
        result = dict(self._execute_module(module_args=options, task_vars=self.task_vars))
        if not result.get("failed"):
            running = [name for name in result["running"] if name not in result["to_burn"]]
            self._rollout.report(self._host, result["unproven"], running)
        return result

    def _verified_file(self, image: Image) -> Path | None:
        if not image.src:
            return None
        try:
            file = Path(ActionBase._find_needle(self, "files", image.src))
            image.verify(file.read_bytes())
        except (AnsibleError, OSError):
            raise FleetError(f"{image.src} is not a file that can be read on the controller. Correct src.") from None
        return file

    def _send(self, file: Path, index: int) -> str:
        """It keeps its name where it can, for the messages."""
        shell = self._connection._shell
        directory = shell.tmpdir or self._make_tmp_path()
        is_taken = file.name in self._sent
        self._sent.add(file.name)
        remote = str(shell.join_path(directory, f"{index}-{file.name}" if is_taken else file.name))
        ActionBase._transfer_file(self, str(file), remote)
        ActionBase._fixup_perms2(self, [directory, remote])
        return remote
