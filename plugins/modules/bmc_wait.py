#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_wait
short_description: Wait until servers are on or off
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Watches the power state without touching it, as for an installer that powers its server off when it has finished.
  - In check mode it reads the state once and does not wait.
options:
  power_state:
    description: The state to wait for. YAML reads an unquoted V(on) or V(off) as a boolean, which is accepted too.
    type: str
    required: true
    choices: ["on", "off"]
  steady_seconds:
    description: How long the state must last. Firmware that restarts during POST shows a short V(off).
    type: float
    default: 30
  wait_timeout:
    description:
      - Seconds to wait for each server.
    type: int
    default: 600
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 10
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes.read_only
"""

EXAMPLES = r"""
- name: Wait for the burn-in image to power the servers off
  gpufleet.cluster.bmc_wait:
    hosts: "{{ ansible_play_hosts }}"
    power_state: "off"
    wait_timeout: 14400
  run_once: true
  delegate_to: localhost
"""

RETURN = r"""
power_state:
  description: The state that the BMC showed last.
  returned: for one BMC
  type: str
  sample: "off"
hosts:
  description: The value above for each host that got there.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {power_state: "off", changed: false}}
failed_hosts:
  description: The reason for each host that did not.
  returned: with O(hosts)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._ansible.fleet import wait_options
from ..module_utils._bmc.watch import watch_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **wait_options(timeout=600, poll_interval=10),
    "power_state": {"type": "str", "required": True, "choices": ["on", "off"]},
    "steady_seconds": {"type": "float", "default": 30},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    state = module.params["power_state"]
    visit_bmcs(module, lambda visit: watch_step(visit, state, module.params["steady_seconds"]), state)


if __name__ == "__main__":
    main()
