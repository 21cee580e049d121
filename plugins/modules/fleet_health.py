#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_health
short_description: Gather the health of a whole fleet, and report it
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Fetches the verdict that each host has published. To a host without C(gpufleet) it sends the program and the
    inventory's settings, and runs the checks from memory. It changes no host.
  - A host that gives no verdict is V(unknown), and does not fail the task.
  - It takes one task for each O(step). The playbook C(gpufleet.cluster.health) has them.
  - Before the step V(report), give RV(bmc_hosts) and RV(sweep) to M(gpufleet.cluster.bmc_health).
  - To add the fabric, give RV(fabric_graph) to M(gpufleet.cluster.fabric_info) and M(gpufleet.cluster.fabric_health),
    and then run the step V(fabric).
  - The lists of healthy and of usable hosts leave out those that the ledger has out of service, if there is one.
  - In check mode it writes the reports too, but keeps no history of counters.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  step:
    description:
      - V(gather) asks all O(hosts) with OpenSSH from the controller. Use it with C(run_once). It takes all the
        options but O(sweep), O(error) and O(write_files), and they hold for the later steps too.
      - V(fabric) adds the fabric to the report, or that it could not be checked. Use it with C(run_once).
      - V(ask) runs for each of RV(next_hosts), with C(become). It uses Ansible's own connection, where a password,
        another become method or another connection plugin calls for that.
      - V(report) prints the table and writes the files. Use it with C(run_once).
    type: str
    choices: [gather, fabric, ask, report]
    default: gather
  sweep:
    description: RV(sweep) of the step V(gather). The other steps need it.
    type: path
  error:
    description: For the step V(fabric), why the fabric could not be checked.
    type: str
  hosts:
    description: Inventory names of the hosts to ask. The step V(gather) needs them.
    type: list
    elements: str
  fresh:
    description: Run the checks now and with the inventory's settings, also where a verdict is published.
    type: bool
    default: false
  width:
    description: How many hosts are asked at once. One that takes far longer than the others ceases to count.
    type: int
    default: 64
  fetch_timeout:
    description:
      - Seconds for a host to let us in and hand over its published verdict.
      - By default, Ansible's connection timeout and 10 more.
    type: float
  report_dir:
    description:
      - Where the reports go, by default C(reports) in the state directory.
      - If O(hosts) leaves out some of the group C(gpu_nodes), they go to C(partial) in there.
    type: path
  fail_on:
    description: Verdicts that RV(failure) is to speak of.
    type: list
    elements: str
    choices: [faulty, unknown, degraded]
    default: []
  write_files:
    description: For the step V(report), whether it writes the reports, or only prints the table.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Ask every host that a key and passwordless sudo can reach
  gpufleet.cluster.fleet_health:
    hosts: "{{ ansible_play_hosts }}"
  run_once: true
  register: gathered

- name: Ask their BMCs
  gpufleet.cluster.bmc_health:
    hosts: "{{ gathered.bmc_hosts }}"
    sweep: "{{ gathered.sweep }}"
  run_once: true
  delegate_to: localhost

- name: Ask the others
  gpufleet.cluster.fleet_health:
    step: ask
    sweep: "{{ gathered.sweep }}"
  become: true

- name: Report
  gpufleet.cluster.fleet_health:
    step: report
    sweep: "{{ gathered.sweep }}"
  run_once: true
"""

RETURN = r"""
sweep:
  description: Names what was gathered, until this run of Ansible ends.
  returned: from the step V(gather)
  type: str
fabric_graph:
  description: Where the fabric's graph is to go.
  returned: from the step V(gather)
  type: str
next_hosts:
  description: The hosts that need the step V(ask). If none does, it has the first of O(hosts), for a play to run on.
  returned: from the step V(gather)
  type: list
  elements: str
bmc_hosts:
  description: Those of O(hosts) that have a C(bmc_address), unless their C(health_bmc) is false.
  returned: from the step V(gather)
  type: list
  elements: str
summary:
  description:
    - The state of the fleet. The lists end after 100 names; the reports have all.
    - After the step V(fabric), C(fabric) has the verdict and the counts of the fabric's own findings.
  returned: from the step V(report)
  type: dict
  sample:
    counts: {healthy: 509, degraded: 0, unknown: 1, faulty: 1}
    faulty_hosts: [gpu007]
    unknown_hosts: [gpu130]
    degraded_hosts: []
    reports:
      json: /srv/gpufleet/reports/health.json
      html: /srv/gpufleet/reports/health.html
      metrics: /srv/gpufleet/reports/health.prom
      healthy: /srv/gpufleet/reports/healthy.txt
      usable: /srv/gpufleet/reports/usable.txt
metrics:
  description: The file for M(gpufleet.cluster.monitoring_metrics). Empty unless the whole fleet was asked.
  returned: from the step V(report)
  type: str
failure:
  description: Names the hosts, and counts the fabric's findings, whose verdict is among O(fail_on). Or it is empty.
  returned: from the step V(report)
  type: str
  sample: The fleet has 1 faulty (gpu007).
"""
