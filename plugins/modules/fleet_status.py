#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_status
short_description: Say which hosts and cables are out, and why
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Prints what the ledger at C(ledger_url) and the scheduler say, and writes it to C(status.json), also in check mode.
    It takes no lock and asks no GPU node.
  - It also writes C(repair.html) and C(repair.prom), which are always of the whole fleet.
  - A scheduler that does not answer is reported, and does not fail the task. A ledger that cannot be read does.
  - Use it with C(run_once). With C(gpufleet_scheduler=slurm), delegate it to a host that has Slurm's commands.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  host:
    description:
      - Show only this host, with its whole history.
      - A name gives every server that has borne it. A serial gives one server or cable, wherever it stood.
    type: str
  hosts_needed:
    description: How many hosts the jobs need. The fit ones beyond that are the spares.
    type: int
  report_dir:
    description:
      - Where C(status.json) goes, by default C(reports) in the state directory.
      - With O(host) or C(--limit), it goes to C(partial) in there.
    type: path
  page_only:
    description: Leave out the table and C(status.json).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Count the spares
  gpufleet.cluster.fleet_status:
    hosts_needed: 496
  run_once: true
  delegate_to: "{{ groups.head[0] }}"
  register: status
"""

RETURN = r"""
summary:
  description: The state of repair. The list of hosts ends after 100 names; the report has all.
  returned: success
  type: dict
  sample:
    version: 1
    counts: {hosts: 511, out: 2, faulty_in_service: 0, unknown_in_service: 0, fit: 509, needed: 496, spares: 13}
    budgets: {out: {used: 2, limit: 25}, per_hour: {used: 1, limit: 5}}
    paused: false
    breaker_tripped: false
    scheduler_answered: true
    out_hosts: [gpu007, gpu130]
    incidents: 0
    cables: 0
    report: /srv/gpufleet/reports/status.json
metrics:
  description: The file for M(gpufleet.cluster.monitoring_metrics).
  returned: success
  type: str
"""
