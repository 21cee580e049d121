# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS
from ..module_utils._core.schema import record
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.service_hosts import find_host, read_hosts
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._mirrors.authority import Authority
from ..plugin_utils._mirrors.registry import registry_component
from ..plugin_utils._mirrors.registry_settings import DEFAULT_PORT, DEFAULT_UPSTREAMS, RegistrySettings

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "upstreams": {"type": "raw", "default": DEFAULT_UPSTREAMS},
    "users": {"type": "raw", "default": []},
    "port": {"type": "int", "default": DEFAULT_PORT},
    "path": {"type": "str", "default": "/var/lib/gpufleet-registry"},
    "max_size": {"type": "str", "default": "500G"},
    "min_free": {"type": "str", "default": "20G"},
    "tag_seconds": {"type": "int", "default": 60},
    "allowed_networks": {"type": "list", "elements": "str", "default": []},
    "proxy": {"type": "str"},
    **DISRUPTION_OPTIONS,
}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        options = plain_data(self.options(ARGUMENT_SPEC))
        hosts, allow_disruption = read_hosts(options.pop("hosts"), self.host), options.pop("allow_disruption")
        settings, host = record(RegistrySettings)(options, ""), find_host(hosts, self.host_name, "mirrors")
        authority = Authority(self.state_dir, self.check_mode)
        return self.set_up(registry_component(settings, hosts, host, authority, self.has_old_nginx), allow_disruption)
