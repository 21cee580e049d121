#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_subnet
short_description: Manage a subnet in MAAS
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Adds the subnet, or corrects one that MAAS has, such as those that it finds on its own interfaces.
  - An option that is left out leaves its field as it is.
  - It refuses a subnet that overlaps another, and to move one off a VLAN that has DHCP on.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  cidr:
    description: The network, such as V(10.0.0.0/22). It identifies the subnet.
    type: str
    required: true
  name:
    description: Its name in MAAS.
    type: str
  gateway_ip:
    description: The default gateway of its machines.
    type: str
  dns_servers:
    description: The addresses of their name servers. With none, they use MAAS's own.
    type: list
    elements: str
  fabric:
    description: The name of its fabric, which is made if it is missing. A new subnet defaults to MAAS's first.
    type: str
  vid:
    description: The tag of its VLAN, which is made if it is missing. A new subnet defaults to V(0), untagged.
    type: int
  state:
    description: V(absent) is refused while the subnet has addresses in use, or serves DHCP.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Describe the provisioning network
  gpufleet.cluster.maas_subnet:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    cidr: 10.0.0.0/22
    gateway_ip: 10.0.0.1
    dns_servers: [10.0.0.2]
"""

RETURN = r"""
subnet:
  description: Its fields. Of a subnet that is new, those that were given.
  returned: success
  type: dict
  sample: {cidr: 10.0.0.0/22, gateway_ip: 10.0.0.1, dns_servers: [], fabric: fabric-0, vid: 0}
"""

from typing import Any

from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.subnets import Subnet

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    "cidr": {"type": "str", "required": True},
    "name": {"type": "str"},
    "gateway_ip": {"type": "str"},
    "dns_servers": {"type": "list", "elements": "str"},
    "fabric": {"type": "str"},
    "vid": {"type": "int"},
}


def main() -> None:
    manage(Subnet, "subnet", ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
