#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_ip_range
short_description: Manage a dynamic or reserved range of addresses in MAAS
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - A range has no name. One of the same type that overlaps the wanted one is given the new limits. Others stay.
  - It refuses a dynamic range that holds the gateway or one of O(static_addresses), and one that leaves its subnet with
    fewer dynamic addresses than O(machines_at_once).
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  start_ip:
    description: Its first address.
    type: str
    required: true
  end_ip:
    description: Its last address.
    type: str
    required: true
  type:
    description:
      - V(dynamic) is what DHCP lends to machines while they enlist and commission.
      - V(reserved) is what MAAS never assigns unasked.
    type: str
    choices: [dynamic, reserved]
    default: dynamic
  comment:
    description: What it is for.
    type: str
  static_addresses:
    description: The address of each host, by name. Without one the name is tried. What is no IP address is passed over.
    type: dict
    default: {}
  machines_at_once:
    description: How many machines may commission at once. Defaults to the O(static_addresses) that are in the subnet.
    type: int
  state:
    description: V(absent) needs the exact limits, and is refused for the last dynamic range of a VLAN with DHCP.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Lend 250 addresses to machines that commission
  gpufleet.cluster.maas_ip_range:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    start_ip: 10.0.3.1
    end_ip: 10.0.3.250
    static_addresses:
      gpu001: 10.0.1.1
      gpu002: 10.0.1.2
"""

RETURN = r"""
range:
  description: Its type, limits and comment.
  returned: success
  type: dict
  sample: {type: dynamic, start_ip: 10.0.3.1, end_ip: 10.0.3.250}
"""

from typing import Any

from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.ranges import IpRange

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    "start_ip": {"type": "str", "required": True},
    "end_ip": {"type": "str", "required": True},
    "type": {"type": "str", "default": "dynamic", "choices": ["dynamic", "reserved"]},
    "comment": {"type": "str"},
    "static_addresses": {"type": "dict", "default": {}},
    "machines_at_once": {"type": "int"},
}


def main() -> None:
    manage(IpRange, "range", ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
