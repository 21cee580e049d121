# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS
from ..module_utils._core.errors import FleetError
from ..module_utils._core.schema import record
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.service_hosts import read_host
from ..plugin_utils._fleet.variables import plain_data
from ..plugin_utils._monitoring import grafana, journals, server
from ..plugin_utils._monitoring.places import listener
from ..plugin_utils._monitoring.settings import GRAFANA_URL, ServerSettings
from ..plugin_utils._monitoring.targets import buckets_written_back, read_watched

ARGUMENT_SPEC: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True},
    "scrape_interval": {"type": "str", "default": "30s"},
    "retention": {"type": "str", "default": "30d"},
    "retention_size": {"type": "str", "default": "100G"},
    "listen_address": {"type": "str", "default": "127.0.0.1"},
    "cluster_address": {"type": "str"},
    "alertmanager_config": {"type": "raw"},
    "journals": {"type": "bool", "default": True},
    "journal_size": {"type": "str", "default": "64M"},
    "grafana_password": {"type": "str", "no_log": True},
    "grafana_address": {"type": "str"},
    "grafana_repository_url": {"type": "str", "default": GRAFANA_URL},
    **DISRUPTION_OPTIONS,
}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        options = {name: value for name, value in plain_data(self.options(ARGUMENT_SPEC)).items() if value != ""}
        allow_disruption, names = options.pop("allow_disruption"), options.pop("hosts")
        if not isinstance(options["alertmanager_config"] or {}, dict):
            raise FleetError("alertmanager_config must be a mapping.")
        settings, head = record(ServerSettings)(options, ""), self.host(self.host_name)
        hosts = list(map(self.host, names))
        watched = read_watched(hosts)

        components = [
            server.alertmanager(settings),
            server.targets(watched, buckets_written_back(hosts)),
            server.prometheus(settings, head.name, not head.flag("observability_node_exporter", True)),
            grafana.dashboards(),
        ]
        if settings.journals:
            components.append(journals.addresses([each.host for each in watched]))
            own = listener(read_host(head), settings.cluster_address)
            components.append(journals.collector(own, settings.journal_size))
        if settings.grafana_password:
            components.append(grafana.grafana(settings, settings.grafana_password))
        return self.set_up_each(components, allow_disruption)
