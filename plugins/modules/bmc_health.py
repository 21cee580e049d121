#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_health
short_description: Check a server's hardware through its BMC
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Judges power supplies, fans, temperatures, memory, drives, current faults and new log entries, and counts the
    parts against the profile. It needs no operating system, and only reads.
  - The checks are V(bmc_power_supplies), V(bmc_fans), V(bmc_temperatures), V(bmc_memory), V(bmc_drives),
    V(bmc_census), V(bmc_faults) and V(bmc_events).
  - What cannot be read is V(unknown). So is a server that is off, unless its BMC knows of something worse.
  - A sick server does not fail the task. A BMC that cannot be asked at all does, or goes into RV(failed_hosts).
  - With O(hosts), each host's C(health_skip_checks), C(health_thresholds), C(health_overrides) and
    C(health_silences) apply.
  - The parts' serials, the place in the log and the events that still count are kept on the controller, in
    C(bmc_health/SERIAL.json) under C(gpufleet_state_dir). Check mode reads that file and does not update it.
options:
  profile:
    description:
      - The name of the profile that says what the server should hold, built in or from C(gpufleet_profiles).
      - With O(hosts), it overrides every host's C(node_profile).
    type: str
  skip_checks:
    description: Checks to leave out. With O(hosts), they are added to each host's C(health_skip_checks).
    type: list
    elements: str
    default: []
  acknowledge:
    description:
      - Use it after a repair. The events and vanished parts that earlier runs have reported cease to count.
      - It hides nothing that is still wrong, that the profile misses, or that this run is the first to see.
    type: bool
    default: false
  sweep:
    description:
      - The C(sweep) that M(gpufleet.cluster.fleet_health) has gathered. It needs O(hosts).
      - The findings then go into that sweep's report, and are not returned.
    type: path
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.to_file
  - gpufleet.cluster.attributes.read_only
"""

EXAMPLES = r"""
- name: Check one server that does not boot
  gpufleet.cluster.bmc_health:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    profile: dell_xe9680
  delegate_to: localhost
  register: hardware

- name: Check the whole fleet
  gpufleet.cluster.bmc_health:
    hosts: "{{ ansible_play_hosts }}"
  run_once: true
  delegate_to: localhost
  register: hardware
"""

RETURN = r"""
verdict:
  description: The worst among the findings, of V(faulty), V(unknown), V(degraded) and V(healthy).
  returned: for one BMC
  type: str
  sample: faulty
action:
  description: The strongest among the findings.
  returned: for one BMC
  type: str
  sample: ticket
summary:
  description: The worst findings in a sentence.
  returned: for one BMC
  type: str
  sample: "Parts: expected 8 GPUs, found 7"
findings:
  description:
    - Worst first. A fault that a sensor, the list of faults and the log all show is one finding.
    - A server whose supplies have no input has the code V(no power input), of V(bmc_power_supplies).
    - The codes of V(bmc_census) for parts that are not there are V(gpu missing), V(adapter missing), V(dimm missing),
      V(drive missing), V(boot drive missing) and V(supply missing).
  returned: for one BMC
  type: list
  elements: dict
  sample:
    - check: bmc_census
      code: gpu missing
      component: Video.Slot.24-1
      verdict: faulty
      action: ticket
      message: "expected 8 GPUs, found 7: Video.Slot.24-1 (serial 1650000000004) is gone"
      evidence: []
silenced:
  description: Findings that C(health_silences) keeps from counting, each with C(until) and C(reason).
  returned: for one BMC
  type: list
  elements: dict
checks:
  description: The checks that C(ran) and were C(skipped), and why others were C(not_applicable) or C(could_not_run).
  returned: for one BMC
  type: dict
  sample: {ran: [bmc_fans], skipped: [], not_applicable: {}, could_not_run: {}}
serial:
  description: The serial on the server's label, which on a Dell is the service tag.
  returned: for one BMC
  type: str
  sample: 7XK2M34
model:
  description: The server's model.
  returned: for one BMC
  type: str
  sample: PowerEdge XE9680
power_state:
  description: V(on), V(off), V(powering_on), V(powering_off), V(paused) or V(unknown).
  returned: for one BMC
  type: str
  sample: "on"
boot_progress:
  description: The last stage of the boot in Redfish's words. Null if the BMC does not say, or the server is off.
  returned: for one BMC
  type: str
  sample: MemoryInitializationStarted
in_post:
  description: Whether RV(boot_progress) is a stage of the power-on self-test.
  returned: for one BMC
  type: bool
  sample: false
clock_offset_seconds:
  description: The BMC's clock minus the controller's. Null if the BMC does not tell its time.
  returned: for one BMC
  type: int
  sample: -3
parts:
  description:
    - What is fitted, as C(gpus), C(adapters), C(dimms), C(drives) and C(power_supplies).
    - Each part has C(name), C(model) and C(serial). DIMMs and drives have C(size_bytes).
    - A drive's C(boot) is true on a boot card or in an M.2 slot, false beside those, and otherwise null.
    - A list that could not be read is empty, and its check is among C(could_not_run).
  returned: for one BMC
  type: dict
  sample:
    gpus: [{name: Video.Slot.21-1, model: NVIDIA H100 80GB HBM3, serial: "1650000000001"}]
    drives: [{name: "Disk.Direct.0-0:BOSS.SL.12-1", model: M.2 480GB, serial: S1, size_bytes: 480103981056, boot: true}]
ports:
  description:
    - The Ethernet ports, each with a C(link) of V(up), V(down) or null.
    - No check judges them. Some BMCs say V(down) of every port on a card, or while the server is off.
  returned: for one BMC
  type: list
  elements: dict
  sample: [{name: NIC.Embedded.1-1-1, mac: "02:00:00:00:00:01", link: up}]
recent_log:
  description: The ten newest entries of the hardware log, however old, newest first. The times are the BMC's.
  returned: for one BMC
  type: list
  elements: dict
  sample: [{id: "45", time: "2026-01-14T22:36:00-05:00", severity: critical, message: System BIOS has halted.}]
hosts:
  description: The values above, and C(changed), for each host whose BMC answered.
  returned: with O(hosts), without O(sweep)
  type: dict
  sample: {gpu001: {verdict: healthy, action: none, findings: [], power_state: "on", changed: false}}
hosts_file:
  description: The path of the file that holds RV(hosts).
  returned: with O(hosts) and O(to_file)
  type: str
failed_hosts:
  description: The reason for each host whose BMC could not be asked.
  returned: with O(hosts), without O(sweep)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._bmc.health.survey import survey_step

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    "profile": {"type": "str"},
    "skip_checks": {"type": "list", "elements": "str", "default": []},
    "acknowledge": {"type": "bool", "default": False},
    "to_file": {"type": "bool", "default": False},
    "sweep": {"type": "path"},
}


def main() -> None:
    """The module reads. Its action judges, on the controller, where the history and the site's rules are."""
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    visit_bmcs(module, lambda visit: survey_step(visit, module.params["timeout"]), "checked")


if __name__ == "__main__":
    main()
