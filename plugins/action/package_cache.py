# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS
from ..module_utils._core.schema import record
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.service_hosts import read_hosts
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._mirrors import package_cache

ARGUMENT_SPEC: dict[str, Any] = {
    "repositories": {"type": "list", "elements": "str", "default": package_cache.DEFAULT_REPOSITORIES},
    "port": {"type": "int", "default": package_cache.DEFAULT_PORT},
    "path": {"type": "str", "default": "/var/lib/gpufleet-packages"},
    "max_size": {"type": "str", "default": "50G"},
    "min_free": {"type": "str", "default": "20G"},
    **DISRUPTION_OPTIONS,
}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        options = plain_data(self.options(ARGUMENT_SPEC))
        allow_disruption = options.pop("allow_disruption")
        settings = record(package_cache.PackageCacheSettings)(options, "")
        [host] = read_hosts([self.host_name], self.host)
        component = package_cache.package_cache_component(settings, host, self.has_old_nginx)
        return self.set_up(component, allow_disruption)
