#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_bios
short_description: Set BIOS attributes through BMCs
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Stages the settings that differ, after checking them against the BMC's attribute registry. If it may, it then
    restarts or powers on the server once, waits until they are applied, and reads them back.
  - A run that was killed goes on where it stopped, without a second job or a restart of a server whose job is running.
  - A BMC cannot see whether its server runs a job. Choosing hosts that may be restarted is up to the caller.
options:
  attributes:
    description:
      - The wanted settings, named as the BMC names them. Supermicro's numeric suffix may be left out.
      - With O(hosts), they are laid over each host's C(bios_settings), which are laid over those of its profile.
      - A null value leaves that attribute alone. Passwords and keys are refused.
    type: dict
    default: {}
  reboot:
    description:
      - Restart or power on a server whose settings are staged. Otherwise they wait for its next boot.
    type: bool
    default: false
  reboot_hosts:
    description:
      - Those of O(hosts) that are treated as with O(reboot).
    type: list
    elements: str
    default: []
  held_hosts:
    description:
      - Those of O(hosts) to which nothing is written, whatever the other options say.
      - Their differences are returned in RV(pending_hosts).
      - A list of names, or a dictionary from each name to the reason to report.
      - A name that is not in the inventory fails the task before any request.
    type: raw
  wait_applied:
    description:
      - Write nothing, and wait until the settings are in effect and no BIOS job is open.
      - This is for servers that were restarted by other means after their settings were staged.
    type: bool
    default: false
  discard_pending:
    description:
      - Drop pending BIOS settings, and the job that holds them, where they are in the way. Otherwise that server fails.
      - They may be somebody else's work.
    type: bool
    default: false
  wait_timeout:
    description:
      - Seconds to wait for each server, not counting the wait for its turn.
    type: int
    default: 1800
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 5
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.bmc.shutdown
  - gpufleet.cluster.fleet.stagger
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Turn simultaneous multithreading off at the next boot
  gpufleet.cluster.bmc_bios:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    attributes:
      LogicalProc: Disabled
  delegate_to: localhost

- name: Apply each host's profile, restarting new hosts and leaving a busy one alone
  gpufleet.cluster.bmc_bios:
    hosts: "{{ ansible_play_hosts }}"
    reboot_hosts: [gpu007, gpu008]
    held_hosts:
      gpu001: a job is running
  run_once: true
  delegate_to: localhost
"""

RETURN = r"""
attributes:
  description: The values now in effect for the wanted settings.
  returned: for one BMC
  type: dict
  sample: {LogicalProc: Enabled}
reboot_required:
  description: Whether the settings are staged and wait for a boot. Never true for a host that is held.
  returned: for one BMC
  type: bool
rebooted:
  description: Whether this task restarted or powered on the server.
  returned: for one BMC
  type: bool
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {attributes: {LogicalProc: Enabled}, reboot_required: true, rebooted: false, changed: false}}
reboot_required_hosts:
  description: The hosts for which RV(reboot_required) is true.
  returned: with O(hosts)
  type: list
  elements: str
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
pending_hosts:
  description: The changes that were held back, by host.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: [BIOS SysProfile to PerfOptimized (a job is running)]}
"""

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_list

from ..module_utils._ansible.bmc import BMC_OPTIONS, SHUTDOWN_OPTIONS, read_shutdown, visit_bmcs
from ..module_utils._ansible.fleet import STAGGER_OPTIONS, wait_options
from ..module_utils._bmc.bios import BiosRequest, bios_step
from ..module_utils._bmc.visit import Visit
from ..module_utils._core.steps import Step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **SHUTDOWN_OPTIONS,
    **STAGGER_OPTIONS,
    **wait_options(timeout=1800, poll_interval=5),
    "attributes": {"type": "dict", "default": {}},
    "reboot": {"type": "bool", "default": False},
    "reboot_hosts": {"type": "list", "elements": "str", "default": []},
    "held_hosts": {"type": "raw"},
    "wait_applied": {"type": "bool", "default": False},
    "discard_pending": {"type": "bool", "default": False},
}


def read_hold_reasons(module: AnsibleModule) -> dict[str, str]:
    held = module.params["held_hosts"] or {}
    reasons = held if isinstance(held, dict) else dict.fromkeys(check_type_list(held))
    return {str(name).strip(): str(reason or "held back") for name, reason in reasons.items()}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    options = module.params
    hold_reasons, reboot_hosts = read_hold_reasons(module), set(options["reboot_hosts"] or [])
    if options["address"] and (hold_reasons or reboot_hosts):
        module.fail_json(msg="held_hosts and reboot_hosts need hosts. For one BMC, use reboot or check mode.")

    def take_step(visit: Visit) -> Step:
        target = visit.target
        attributes = {**target.fields.get("bios", {}), **(options["attributes"] or {})}
        request = BiosRequest(
            attributes={name: value for name, value in attributes.items() if value is not None},
            shutdown=read_shutdown(module),
            reboot=options["reboot"] or target.name in reboot_hosts,
            hold_reason=hold_reasons.get(target.name),
            wait_applied=options["wait_applied"],
            discard_pending=options["discard_pending"],
        )
        return bios_step(visit, request)

    visit_bmcs(module, take_step, "configured")


if __name__ == "__main__":
    main()
