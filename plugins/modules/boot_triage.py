#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: boot_triage
short_description: Say why servers did not come up, and list them for a technician
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Joins a run's failures, MAAS's events and scripts, and the BMC's log and census into a cause and a next step.
  - A server that did come up is listed too if a part is missing or broken. One that failed for a reason that is not its
    own, such as a misspelt BIOS setting, is not.
  - It runs on the controller and changes no server. Except in check mode, it updates C(reports/boot_triage.csv) under
    C(gpufleet_state_dir). A server stays on that list until it runs and its BMC shows no fault.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  hosts:
    description: The hosts to judge.
    type: list
    elements: str
    required: true
  results:
    description: The results of the run's fleet tasks, in their order. The first that failed a host counts.
    type: list
    elements: dict
    default: []
  running_hosts:
    description: Those of O(hosts) whose OS answers.
    type: list
    elements: str
    default: []
  bmcs:
    description: The result of M(gpufleet.cluster.bmc_health).
    type: dict
    default: {}
  maas:
    description: The result of M(gpufleet.cluster.maas_machine_info) with all gathered, for the hosts that MAAS failed.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Explain the servers that were not deployed
  gpufleet.cluster.boot_triage:
    hosts: "{{ deployment.failed_hosts | list }}"
    results: ["{{ deployment }}"]
    bmcs: "{{ hardware }}"
    maas: "{{ machines }}"
  run_once: true
"""

RETURN = r"""
hosts:
  description:
    - For each host that needs a visit, its row of the list.
    - C(cause) is V(bmc_unreachable), V(bmc_password), V(wrong_server), V(no_power), V(power_control),
      V(stuck_in_post), V(wrong_cable), V(no_link), V(no_pxe_offer), V(wrong_clock), V(missing_drive), V(missing_part),
      V(hardware_fault), V(failed_test), V(failed_script), V(no_ssh) or V(unknown).
  returned: success
  type: dict
  sample:
    gpu007:
      rack: r02
      unit: 17
      host: gpu007
      serial: 7XK2M93
      cause: no_link
      next_step: Reseat or replace the boot port's cable, and check that its switch port is on.
      evidence: NIC.Embedded.1-1-1 (b0:7b:25:d4:9a:10) has no link, and MAAS saw no network boot.
      also: ""
      mac: "b0:7b:25:d4:9a:10"
      bmc_address: 10.1.2.17
      seen: "2026-03-02T10:15:00Z"
listed:
  description: How many servers the list holds, those of earlier runs included.
  returned: except in check mode
  type: int
path:
  description: The list, as CSV. It is first written when a server needs a visit.
  returned: except in check mode
  type: str
"""
