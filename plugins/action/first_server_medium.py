# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.errors import FleetError
from ..plugin_utils._first_server.action import FirstServerAction
from ..plugin_utils._first_server.autoinstall import KERNEL_ARGUMENTS, medium_files, user_data
from ..plugin_utils._first_server.iso import remaster
from ..plugin_utils._first_server.serving import serve, stop_serving

ARGUMENT_SPEC: dict[str, Any] = {
    "state": {"type": "str", "required": True, "choices": ["built", "served", "withdrawn", "absent"]},
    "settings": {"type": "dict", "default": {}},
    "serve_seconds": {"type": "int", "default": 14400},
}


class ActionModule(FirstServerAction):
    def perform(self) -> dict[str, Any]:
        options = self.options(ARGUMENT_SPEC)
        try:
            if options["state"] == "built":
                return self._build(options["settings"])
            if options["state"] == "served":
                return self._serve(options["settings"], options["serve_seconds"])
            return self._remove(with_download=options["state"] == "absent")
        except OSError as error:
            raise FleetError(f"{error.filename or self.workplace.directory}: {error.strerror}.") from None

    def _build(self, given: dict[str, Any]) -> dict[str, Any]:
        settings, delivery = self.settings(given), self.delivery(given)
        if not self.check_mode:
            self.workplace.create()
            source = delivery.local_iso or self.workplace.download
            remaster(source, delivery.iso_sha256, self.workplace.medium, medium_files(settings), KERNEL_ARGUMENTS)
            # The program of an earlier attempt may listen at another address.
            stop_serving(self.workplace.medium)
        return {"changed": True, "diff": {"before": "", "after_header": "autoinstall", "after": user_data(settings)}}

    def _serve(self, given: dict[str, Any], seconds: int) -> dict[str, Any]:
        delivery, medium = self.delivery(given), self.workplace.medium
        started = self.check_mode or serve(medium, delivery.serve_address, delivery.serve_port, seconds)
        return {"changed": started, "url": delivery.served_url(medium)}

    def _remove(self, with_download: bool) -> dict[str, Any]:
        files = [self.workplace.medium, *([self.workplace.download] if with_download else [])]
        present = [file for file in files if file.exists()]
        if not self.check_mode:
            stop_serving(self.workplace.medium)
            for file in present:
                file.unlink()
        return {"changed": bool(present)}
