#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_dhcp
short_description: Have MAAS serve DHCP on a subnet's VLAN
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - DHCP belongs to the VLAN, so it applies to every subnet on it.
  - It refuses a VLAN that has no dynamic range, that no rack controller reaches, or that has another DHCP server.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  subnet:
    description: A subnet on the VLAN, such as V(10.0.0.0/22).
    type: str
    required: true
  primary_rack:
    description: The name or system id of the rack controller that serves. Needed only where several could.
    type: str
  secondary_rack:
    description: The one that takes over from it.
    type: str
  relay_to:
    description: For a routed subnet, the subnet with DHCP to which its router relays. The router is yours to set up.
    type: str
  allow_other_server:
    description: Turn DHCP on although MAAS has seen another server on the VLAN.
    type: bool
    default: false
  state:
    description: V(absent) turns DHCP and relaying off.
    type: str
    choices: [present, absent]
    default: present
  wait_timeout:
    description: Seconds to wait for the first rack controller of a new MAAS to register.
    type: int
    default: 300
  poll_interval:
    description: Seconds between two looks while waiting.
    type: float
    default: 5
"""

EXAMPLES = r"""
- name: Serve the provisioning network
  gpufleet.cluster.maas_dhcp:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    subnet: 10.0.0.0/22

- name: Serve a rack behind a router
  gpufleet.cluster.maas_dhcp:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    subnet: 10.0.8.0/24
    relay_to: 10.0.0.0/22
"""

RETURN = r"""
dhcp:
  description: The VLAN's DHCP settings, with MAAS's ids.
  returned: success
  type: dict
  sample: {dhcp_on: true, primary_rack: kf4rtw, secondary_rack: null, relay_vlan: null}
"""

from typing import Any

from ..module_utils._ansible.fleet import wait_options
from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.dhcp import Dhcp

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    **wait_options(300, 5),
    "subnet": {"type": "str", "required": True},
    "primary_rack": {"type": "str"},
    "secondary_rack": {"type": "str"},
    "relay_to": {"type": "str"},
    "allow_other_server": {"type": "bool", "default": False},
}


def main() -> None:
    manage(
        Dhcp, "dhcp", ARGUMENT_SPEC, mutually_exclusive=[("relay_to", "primary_rack"), ("relay_to", "secondary_rack")]
    )


if __name__ == "__main__":
    main()
