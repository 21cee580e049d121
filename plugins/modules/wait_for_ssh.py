#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: wait_for_ssh
short_description: Wait for SSH and cloud-init on many hosts, and record new host keys
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Runs OpenSSH from the controller with each host's user, port, key and SSH arguments, so jump hosts work.
  - Use it with C(run_once). A host that fails does not fail the task.
  - In check mode it contacts nothing.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  hosts:
    description: Inventory names of the hosts to wait for.
    type: list
    elements: str
    required: true
  new_key_hosts:
    description:
      - Those of O(hosts) that were just installed. The key that they show replaces theirs in C(known_hosts) in the
        state directory, and an error of cloud-init fails them.
      - Every other host must show the key that is known.
    type: list
    elements: str
    default: []
  wait_timeout:
    description: Seconds after which a host that has not arrived fails.
    type: int
    default: 1800
  poll_interval:
    description: Seconds between two looks.
    type: float
    default: 10
"""

EXAMPLES = r"""
- name: Wait for the servers that MAAS has deployed
  gpufleet.cluster.wait_for_ssh:
    hosts: "{{ deployed }}"
    new_key_hosts: "{{ deployed }}"
  run_once: true
"""

RETURN = r"""
hosts:
  description: The hosts that arrived. A new one has its C(host_keys).
  returned: success
  type: dict
failed_hosts:
  description: The hosts that did not, each with the reason.
  returned: success
  type: dict
"""
