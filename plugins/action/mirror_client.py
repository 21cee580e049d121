# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._core.schema import list_of
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.component_files import File
from ..plugin_utils._fleet.service_hosts import ServiceHost, read_hosts
from ..plugin_utils._fleet.variables import HostVariables
from ..plugin_utils._mirrors import package_cache, readers, registry_settings
from ..plugin_utils._mirrors.authority import Authority
from ..plugin_utils._mirrors.client import files_for_apt, files_for_images

ARGUMENT_SPEC: dict[str, Any] = {"mirrors": {"type": "list", "elements": "str", "required": True}}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        hosts = read_hosts(self.options(ARGUMENT_SPEC)["mirrors"], self.host)
        if not hosts:
            return {"changed": False, "pending": []}
        first = self.host(hosts[0].name)
        files = [*self._for_images(hosts, first), *self._for_apt(hosts, first)]
        return self.set_up({"name": "use of the mirrors", "files": files})

    def _for_images(self, hosts: list[ServiceHost], mirror: HostVariables) -> list[File]:
        port = readers.port(mirror.get("registry_mirror_port", registry_settings.DEFAULT_PORT), "registry_mirror_port")
        given = mirror.get("registry_mirror_upstreams", registry_settings.DEFAULT_UPSTREAMS)
        names = [upstream.name for upstream in registry_settings.read_upstreams(given, "registry_mirror_upstreams")]
        authority = Authority(self.state_dir, self.check_mode).own.certificate_pem
        return files_for_images(self.host_name, hosts, port, names, authority)

    def _for_apt(self, hosts: list[ServiceHost], mirror: HostVariables) -> list[File]:
        port = readers.port(mirror.get("package_cache_port", package_cache.DEFAULT_PORT), "package_cache_port")
        given = mirror.get("package_cache_repositories", package_cache.DEFAULT_REPOSITORIES)
        repositories = list_of(readers.server_url)(given, "package_cache_repositories")
        is_enabled = mirror.flag("package_cache_enabled", False)
        return files_for_apt(self.host_name, hosts, port, repositories if is_enabled else [])
