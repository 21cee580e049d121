#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_discovery
short_description: Find the BMC addresses and PXE MAC addresses that the inventory lacks
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Finds the BMC of each host that has no C(bmc_address), by its C(bmc_mac) in DHCP leases, or by its C(node_serial) or
    C(bmc_mac) among the Redfish services of the subnets that you name.
  - A password is sent only to a BMC that has been identified as that host's, and the login confirms the serial.
  - A host with C(node_mac_from_bmc) and no C(node_mac) gets the MAC address of the port from which its BIOS boots.
    Where that could be several, C(node_pxe_interface) names one.
  - What it finds is kept in C(bmc_discovery.json) under C(gpufleet_state_dir), or in check mode until the run ends.
    Every task with O(hosts) then uses it. The inventory's own values always win.
  - Each run checks the addresses that it found earlier, without a login, and follows a BMC that has moved. If the
    inventory lacks nothing, nothing is contacted.
options:
  lease_files:
    description:
      - Lease files of ISC dhcpd (which MAAS runs), dnsmasq or Kea, on the host that runs the task.
      - If it is not given, the inventory variable C(bmc_lease_files) is used.
    type: list
    elements: str
  subnets:
    description:
      - Subnets to probe for BMCs that the leases do not show, with at most 16,384 addresses in all. Each address gets
        one request, without credentials.
      - If it is not given, the inventory variable C(bmc_discovery_subnets) is used. Without either, nothing is probed.
    type: list
    elements: str
  port:
    description:
      - The BMCs' HTTPS port. If it is not given, it is the inventory variable C(bmc_discovery_port), or 443.
    type: int
  refresh:
    description:
      - Probe the subnets although no BMC is missing, and read the PXE MAC addresses again, as after a repair.
    type: bool
    default: false
  probe_timeout:
    description:
      - Seconds that an address gets to say what it is.
    type: float
    default: 10
  timeout:
    description:
      - Seconds for each request after the login.
    type: float
    default: 60
  pin_new_certs:
    description:
      - As for M(gpufleet.cluster.bmc_info). A BMC that moves takes its pin along, and does not need this again.
    type: bool
    default: false
  repin:
    description:
      - Inventory names or addresses of BMCs whose pin is replaced by the certificate that they show now.
    type: list
    elements: str
    default: []
extends_documentation_fragment:
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes
requirements:
  - The Python package C(redfish), on the host that runs the task
"""

EXAMPLES = r"""
- name: Find the BMCs that have leases from MAAS
  gpufleet.cluster.bmc_discovery:
    hosts: "{{ ansible_play_hosts }}"
    lease_files: [/var/snap/maas/common/maas/dhcp/dhcpd.leases]
    pin_new_certs: true
  run_once: true
  delegate_to: "{{ groups.maas[0] }}"
"""

RETURN = r"""
hosts:
  description: C(bmc_address), C(node_mac), C(node_serial) and C(changed), for each host that lacks one and succeeded.
  returned: success
  type: dict
  sample: {gpu001: {bmc_address: 10.0.0.57, node_mac: "b0:7b:25:d4:9a:10", node_serial: 7XK2M93, changed: true}}
failed_hosts:
  description: The reason for each host that failed.
  returned: success
  type: dict
  sample: {gpu002: "Its BMC was not found: b0:7b:25:d4:9a:11 has no lease. Check the BMC's cable and power."}
pending_hosts:
  description:
    - Hosts whose C(node_mac) is still to be read, with the reason.
    - Either M(gpufleet.cluster.bmc_account) has to run first, or it cannot be told and the host has no C(maas_url).
  returned: success
  type: dict
  sample: {gpu003: ["read node_mac (the BMC wants its password changed first)"]}
unlisted:
  description: The Redfish services that were seen and could not be matched to any host of the inventory.
  returned: success
  type: list
  elements: dict
  sample: [{address: 10.0.0.99, vendor: Dell, serial: 9QJ4L21, mac: "b0:7b:25:d4:9a:77"}]
"""

from dataclasses import asdict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, serve_targets
from ..module_utils._ansible.fleet import FLEET_OPTIONS
from ..module_utils._bmc.confirm import confirm_step
from ..module_utils._bmc.search import Search, search
from ..module_utils._core.steps import Step, Target

ARGUMENT_SPEC = {
    **FLEET_OPTIONS,
    **{name: BMC_OPTIONS[name] for name in ("timeout", "pin_new_certs", "repin")},
    "lease_files": {"type": "list", "elements": "str"},
    "subnets": {"type": "list", "elements": "str"},
    "port": {"type": "int"},
    "refresh": {"type": "bool", "default": False},
    "probe_timeout": {"type": "float", "default": 10},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)

    def take_step(target: Target, timeout: float) -> Step:
        if "search" in target.fields:
            return Step(result=asdict(search(Search(**target.fields["search"]), module.params["probe_timeout"])))
        return confirm_step(target, timeout)

    serve_targets(module, take_step)


if __name__ == "__main__":
    main()
