#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_power
short_description: Switch servers on and off through their BMCs
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Brings one server, or the whole fleet, into a power state, and waits until the BMC shows it.
  - No request is sent twice, even if its answer is late or lost. Power-ons are staggered by rack.
  - A BMC cannot see whether its server runs a job. Choosing hosts that may go down is up to the caller.
options:
  state:
    description:
      - The power state. YAML reads an unquoted V(on) or V(off) as a boolean, which is accepted too.
    type: str
    required: true
    choices:
      "on": Power the server on if it is off.
      "off": Ask the operating system to shut down. See O(force) for one that does not.
      restarted: As V(off), then V(on). A server that is off is powered on.
      cycled: Cut the power without asking, then V(on). This is for a server that hangs, and needs O(force).
  wait_timeout:
    description:
      - Seconds to wait for each server, not counting the wait for its turn. Keep it above O(shutdown_timeout).
    type: int
    default: 600
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 2
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.bmc.shutdown
  - gpufleet.cluster.fleet.stagger
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Power the fleet on, two servers of a rack at a time
  gpufleet.cluster.bmc_power:
    hosts: "{{ ansible_play_hosts }}"
    state: "on"
    stagger_count: 2
  run_once: true
  delegate_to: localhost

- name: Shut one server down, and cut its power after two minutes
  gpufleet.cluster.bmc_power:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    state: "off"
    shutdown_timeout: 120
    force: true
  delegate_to: localhost
"""

RETURN = r"""
power_state:
  description: The state that the BMC showed last.
  returned: for one BMC
  type: str
  sample: "on"
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {power_state: "on", changed: false}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, SHUTDOWN_OPTIONS, read_shutdown, visit_bmcs
from ..module_utils._ansible.fleet import STAGGER_OPTIONS, wait_options
from ..module_utils._bmc.power import power_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **SHUTDOWN_OPTIONS,
    **STAGGER_OPTIONS,
    **wait_options(timeout=600, poll_interval=2),
    "state": {"type": "str", "required": True, "choices": ["on", "off", "restarted", "cycled"]},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    state, shutdown = module.params["state"], read_shutdown(module)
    if state == "cycled" and not shutdown.force:
        module.fail_json(msg="The state cycled cuts the power without a shutdown. Set force, or use restarted.")
    visit_bmcs(module, lambda visit: power_step(visit, state, shutdown), state)


if __name__ == "__main__":
    main()
