# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS
from ..plugin_utils._fleet.component_action import ComponentAction
from ..plugin_utils._fleet.service_hosts import read_host
from ..plugin_utils._monitoring import client, readers
from ..plugin_utils._monitoring.places import listener

ARGUMENT_SPEC: dict[str, Any] = {
    "node_exporter": {"type": "bool", "default": True},
    "dcgm_exporter": {"type": "bool", "default": False},
    "journal_server": {"type": "str"},
    "cluster_address": {"type": "str"},
    **DISRUPTION_OPTIONS,
}


class ActionModule(ComponentAction):
    def perform(self) -> dict[str, Any]:
        options, host = self.options(ARGUMENT_SPEC), self.host(self.host_name)
        chosen = options["cluster_address"] and readers.ip_address(options["cluster_address"], "cluster_address")
        own = listener(read_host(host), chosen)
        components = []
        if options["node_exporter"]:
            components.append(client.node_exporter(own, is_mirror="mirrors" in host.groups))
        if options["dcgm_exporter"]:
            components.append(client.dcgm_exporter(own))
        if options["journal_server"]:
            components.append(client.journal_upload(read_host(self.host(options["journal_server"]))))
        return self.set_up_each(components, options["allow_disruption"])
