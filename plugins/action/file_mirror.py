# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import base64
from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS
from ..module_utils._core.schema import record
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.service_hosts import find_host, read_hosts
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._mirrors.file_accounts import OwnAccounts
from ..plugin_utils._mirrors.file_layout import Layout
from ..plugin_utils._mirrors.file_settings import DEFAULT_PORT, FileSettings
from ..plugin_utils._mirrors.files import STORE, file_components, refuse_another_store

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "archive_url": {"type": "str", "required": True},
    "archive_checksum": {"type": "str", "required": True},
    "buckets": {"type": "raw", "required": True},
    "users": {"type": "raw", "default": []},
    "port": {"type": "int", "default": DEFAULT_PORT},
    "path": {"type": "str", "default": "/var/lib/gpufleet-files"},
    "max_size": {"type": "str", "default": "1T"},
    "min_free": {"type": "str", "default": "20G"},
    "write_back_seconds": {"type": "int", "default": 60},
    "write_back_verify": {"type": "str", "choices": ["bytes", "size"], "default": "bytes"},
    "write_back_markers": {"type": "list", "elements": "str", "default": []},
    **DISRUPTION_OPTIONS,
}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        options = plain_data(self.options(ARGUMENT_SPEC))
        hosts, allow_disruption = read_hosts(options.pop("hosts"), self.host), options.pop("allow_disruption")
        settings, host = record(FileSettings)(options, ""), find_host(hosts, self.host_name, "mirrors")
        layout = Layout(hosts, settings.port)
        recorded = self._execute_module("ansible.builtin.slurp", {"src": STORE}, task_vars=self.task_vars)
        if "content" in recorded:
            refuse_another_store(base64.b64decode(recorded["content"]).decode(), settings, layout)
        own = OwnAccounts(self.state_dir, self.check_mode)
        components = file_components(settings, layout, host, own, is_new="content" not in recorded)
        return self.set_up_in_order(components, allow_disruption)
