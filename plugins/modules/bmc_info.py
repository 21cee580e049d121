#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_info
short_description: Read what a BMC knows about its server
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Reads one BMC, or those of the whole fleet, over Redfish.
  - The summary is always returned and costs three requests on most BMCs. O(gather) adds more.
options:
  gather:
    description:
      - What to read beyond the summary. Each is returned under its own name.
      - V(firmware) can take a minute on a BMC that needs one request for each image.
    type: list
    elements: str
    choices: [all, bios, boot, faults, firmware, gpus, manager, network, power_supplies, thermal]
    default: []
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes.read_only
"""

EXAMPLES = r"""
- name: Read one server's GPUs and firmware
  gpufleet.cluster.bmc_info:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    gather: [gpus, firmware]
  delegate_to: localhost
  register: bmc

- name: Confirm every serial, and pin the certificates of new BMCs
  gpufleet.cluster.bmc_info:
    hosts: "{{ ansible_play_hosts }}"
    pin_new_certs: true
  run_once: true
  delegate_to: localhost
  register: bmcs
"""

RETURN = r"""
serial:
  description: The serial on the server's label, which on a Dell is the service tag.
  returned: for one BMC
  type: str
  sample: 7XK2M34
serial_number:
  description: Redfish's C(SerialNumber), which on a Dell is the board's.
  returned: for one BMC
  type: str
  sample: CNIVC0035T0123
manufacturer:
  description: Who made the server.
  returned: for one BMC
  type: str
  sample: Dell Inc.
model:
  description: The server's model.
  returned: for one BMC
  type: str
  sample: PowerEdge XE9680
system_id:
  description: The server's id in Redfish, which MAAS calls the node id.
  returned: for one BMC
  type: str
  sample: System.Embedded.1
health:
  description: V(ok), V(warning), V(critical), or V(unknown) where the BMC does not say.
  returned: for one BMC
  type: str
  sample: ok
power_state:
  description: V(on), V(off), V(powering_on), V(powering_off), V(paused) or V(unknown).
  returned: for one BMC
  type: str
  sample: "on"
bios_version:
  description: The version of the BIOS.
  returned: for one BMC
  type: str
  sample: 2.1.5
bios:
  description: The current settings, and those that the next boot would change. Passwords, hashes and keys are null.
  returned: with V(bios) in O(gather)
  type: dict
  sample: {attributes: {LogicalProc: Enabled}, pending: {LogicalProc: Disabled}}
boot:
  description: The boot override, as M(gpufleet.cluster.bmc_boot) sets it.
  returned: with V(boot) in O(gather)
  type: dict
  sample: {device: Pxe, persistent: false}
faults:
  description: Why the health is not V(ok). Null where the BMC keeps no list of current faults, as only Dell's does.
  returned: with V(faults) in O(gather)
  type: list
  elements: dict
  sample: [{code: PSU0003, severity: critical, message: The power input for power supply 1 is lost.}]
firmware:
  description: Every image. Copies, rollback images and staging slots are not C(active).
  returned: with V(firmware) in O(gather)
  type: list
  elements: dict
  sample: [{component: BIOS.Setup.1-1, name: BIOS, version: 2.1.5, active: true}]
gpus:
  description: The GPUs, also those that the operating system has lost.
  returned: with V(gpus) in O(gather)
  type: list
  elements: dict
  sample: [{name: GPU1, model: H100, serial: "1650000000001", vbios: 96.00.74.00.01, health: ok, state: enabled}]
manager:
  description: The BMC itself.
  returned: with V(manager) in O(gather)
  type: dict
  sample: {id: iDRAC.Embedded.1, model: 16G Monolithic, firmware_version: 7.10.30.00}
network:
  description: The server's Ethernet ports.
  returned: with V(network) in O(gather)
  type: list
  elements: dict
  sample: [{name: NIC.Embedded.1-1-1, mac: "02:00:00:00:00:01"}]
power_supplies:
  description: The power supplies. An empty bay has the C(state) V(absent).
  returned: with V(power_supplies) in O(gather)
  type: list
  elements: dict
  sample: [{name: PS1 Status, serial: CNDED0000001, health: ok, state: enabled}]
thermal:
  description: Fans and temperature sensors.
  returned: with V(thermal) in O(gather)
  type: dict
  sample:
    fans: [{name: Fan1A, speed: 8400, unit: RPM, health: ok, state: enabled}]
    temperatures: [{name: Inlet Temp, celsius: 22, health: ok, state: enabled}]
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {serial: 7XK2M34, health: ok, power_state: "on", changed: false}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._bmc.info import SUBSETS, describe
from ..module_utils._core.steps import Step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    "gather": {"type": "list", "elements": "str", "choices": ["all", *SUBSETS], "default": []},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    visit_bmcs(module, lambda visit: Step(result=describe(visit.server, module.params["gather"])), "read")


if __name__ == "__main__":
    main()
