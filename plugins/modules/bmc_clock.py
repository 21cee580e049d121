#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_clock
short_description: Set the clocks and time servers of BMCs
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Sets the NTP servers of one BMC, or of the whole fleet, and the clock of each that is off. Both are read back.
  - The time is that of the host on which the task runs. The BMC's time zone is left as it is.
  - BMCs refuse a time while NTP is on, so NTP is off while the clock is set. One that takes no time at all, such as
    an iLO, is given O(wait_timeout) to get it from NTP.
  - An iDRAC goes back to its server's clock at each restart of either, so only NTP keeps it right.
options:
  ntp_servers:
    description:
      - Names or addresses. Most BMCs hold two or three. An empty list turns NTP off.
      - Without this option NTP is left alone, and a BMC that has it on and is off all the same fails.
    type: list
    elements: str
  tolerance:
    description: Seconds by which a clock may be off and be left alone. At least 2, since BMCs tell whole seconds.
    type: int
    default: 60
  wait_timeout:
    description: Seconds to wait for each BMC to show what was set.
    type: int
    default: 180
  poll_interval:
    description: Seconds between two looks at a BMC.
    type: float
    default: 2
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Give every BMC the right time, and keep it so
  gpufleet.cluster.bmc_clock:
    hosts: "{{ ansible_play_hosts }}"
    ntp_servers: [10.0.0.1, 10.0.0.2]
  run_once: true
  delegate_to: localhost

- name: Set one BMC's clock if it is more than five seconds off
  gpufleet.cluster.bmc_clock:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    tolerance: 5
  delegate_to: localhost
"""

RETURN = r"""
offset_seconds:
  description: How far the BMC's clock was ahead at the last look. It is negative for one that is behind.
  returned: for one BMC
  type: int
  sample: 0
ntp_servers:
  description: The servers that the BMC uses. Empty if NTP is off.
  returned: for one BMC
  type: list
  elements: str
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {offset_seconds: 0, ntp_servers: [10.0.0.1], changed: true}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC took the time, and its clock is still 2555 days behind. ..."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.fleet import wait_options
from ..module_utils._bmc.clock import ClockRequest, clock_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **wait_options(timeout=180, poll_interval=2),
    "ntp_servers": {"type": "list", "elements": "str"},
    "tolerance": {"type": "int", "default": 60},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        request = ClockRequest.checked(module.params["ntp_servers"], module.params["tolerance"])
    visit_bmcs(module, lambda visit: clock_step(visit, request), "on time")


if __name__ == "__main__":
    main()
