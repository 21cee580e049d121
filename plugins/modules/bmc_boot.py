#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_boot
short_description: Choose what servers boot from next
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Sets the boot override of one server, or of the whole fleet, and reads it back.
  - It restarts nothing and leaves the boot order alone.
options:
  device:
    description:
      - What to boot from, by its Redfish name, such as V(Pxe), V(UefiHttp), V(Hdd), V(Cd) or V(BiosSetup).
      - V(None) removes the override.
    type: str
    required: true
  persistent:
    description:
      - Keep the override for every boot, instead of for the next one alone.
    type: bool
    default: false
  wait_timeout:
    description:
      - Seconds to wait for the BMC to show the override.
    type: int
    default: 60
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 1
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Boot from the network once
  gpufleet.cluster.bmc_boot:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    device: Pxe
  delegate_to: localhost

- name: Remove the override from the whole fleet
  gpufleet.cluster.bmc_boot:
    hosts: "{{ ansible_play_hosts }}"
    device: None
  run_once: true
  delegate_to: localhost
"""

RETURN = r"""
device:
  description: The override's device, or V(None).
  returned: for one BMC
  type: str
  sample: Pxe
persistent:
  description: Whether the override outlasts the next boot. A BMC that makes it so unasked causes a warning.
  returned: for one BMC
  type: bool
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {device: Pxe, persistent: false, changed: false}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._ansible.fleet import wait_options
from ..module_utils._bmc.boot import boot_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **wait_options(timeout=60, poll_interval=1),
    "device": {"type": "str", "required": True},
    "persistent": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    visit_bmcs(module, lambda visit: boot_step(visit, module.params["device"], module.params["persistent"]), "set")


if __name__ == "__main__":
    main()
