#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ufm_partition
short_description: Manage an InfiniBand partition and its members in UFM
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Reads the partition, writes only what differs, and waits until UFM shows the result.
  - The default partition, V(0x7fff), can only be read.
  - UFM drops a partition with its last member. One that is to stay is then made again, with UFM's default QoS.
  - Partitions keep hosts apart only if the default partition's members are limited, which is set in UFM's C(gv.cfg).
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.fabric.ufm
options:
  pkey:
    description:
      - The partition key, from V(0x0001) to V(0x7fff), with or without quotes. Without C(0x) it is decimal.
      - The top bit marks full membership and is dropped, so V(0x8012) is V(0x0012).
    type: raw
    required: true
  state:
    description: V(absent) removes the members in O(guids). Without O(guids), it deletes the partition.
    type: str
    choices: [present, absent]
    default: present
  guids:
    description:
      - The members, by port GUID in any spelling. M(gpufleet.cluster.ufm_port_info) lists them.
      - One that YAML has read as a number is taken only if UFM knows that port. In quotes, any is taken.
    type: list
    elements: raw
  exclusive:
    description: Whether to remove the members that are not in O(guids).
    type: bool
    default: false
  membership:
    description:
      - For the members in O(guids). Limited members reach full members, and not each other.
      - By default a new member is V(full), and others stay as they are.
    type: str
    choices: [full, limited]
  index0:
    description:
      - Whether this key comes first in those members' tables, so that programs which name no key use it.
      - By default it does not for a new member, and others stay as they are.
    type: bool
  ip_over_ib:
    description: Whether the partition carries IP. A new one does by default. That of an existing one cannot be changed.
    type: bool
"""

EXAMPLES = r"""
- name: Find a team's ports
  gpufleet.cluster.ufm_port_info:
    url: "{{ ufm_url }}"
    token: "{{ ufm_token }}"
    systems: "{{ groups.team_a }}"
    limit: 10000
  delegate_to: localhost
  run_once: true
  register: team

- name: Add them to the team's partition
  gpufleet.cluster.ufm_partition:
    url: "{{ ufm_url }}"
    token: "{{ ufm_token }}"
    pkey: 0x0012
    guids: "{{ team.ports | map(attribute='guid') | list }}"
    index0: true
  delegate_to: localhost
  run_once: true

- name: Delete a partition
  gpufleet.cluster.ufm_partition:
    url: "{{ ufm_url }}"
    token: "{{ ufm_token }}"
    pkey: 0x0013
    state: absent
  delegate_to: localhost
  run_once: true
"""

RETURN = r"""
partition:
  description: As it now is, or would be. Null if there is none.
  returned: success
  type: dict
  contains:
    pkey:
      description: As V(0x0012).
      type: str
    ip_over_ib:
      description: Whether it carries IP.
      type: bool
    members:
      description: Each with C(guid), C(membership) and C(index0).
      type: list
      elements: dict
"""

from ..module_utils._ansible.fabric import serve
from ..module_utils._fabric.ufm.client import UfmClient
from ..module_utils._fabric.ufm.partitioning import manage_partition


def main() -> None:
    serve(lambda request: manage_partition(UfmClient(request.connection), request.arguments, request.check_mode))


if __name__ == "__main__":
    main()
