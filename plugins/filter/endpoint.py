# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: endpoint
short_description: Say where the other hosts of the cluster reach a host's service
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - The address is the host's C(node_address), or else its C(ansible_host), or else its name.
positional: port
options:
  _input:
    description: The host's variables.
    type: dict
    required: true
  port:
    description: The service's port.
    type: int
    required: true
"""

EXAMPLES = r"""
targets: "{{ groups.gpu_nodes | map('extract', hostvars) | map('gpufleet.cluster.endpoint', 9100) }}"
"""

RETURN = r"""
_value:
  description: Address and port, such as V(10.0.1.23:9100).
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._fleet.service_hosts import ServiceHost


def endpoint(host: Mapping[str, Any], port: int) -> str:
    address = next(filter(None, map(host.get, ("node_address", "ansible_host", "inventory_hostname"))))
    return ServiceHost("", str(address)).at(port)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"endpoint": endpoint}
