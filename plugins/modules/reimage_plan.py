#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: reimage_plan
short_description: Decide which of the named hosts may be wiped
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - A host may be wiped if it is known to be idle, and its BMC, its OS and MAAS agree on which server it is.
  - A host whose reimage is unfinished goes on from where it stopped.
  - It runs on the controller and changes no server. Except in check mode, it notes its decisions in the state
    directory.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  hosts:
    description: All the hosts that were named, even those that have failed since.
    type: list
    elements: str
    required: true
  nodes:
    description: Each remaining host's result of M(gpufleet.cluster.node_info).
    type: list
    elements: dict
    required: true
  bmcs:
    description: The result of M(gpufleet.cluster.bmc_info).
    type: dict
    required: true
  maas:
    description: The result of M(gpufleet.cluster.maas_machine_info), with C(hardware) gathered.
    type: dict
    required: true
  os_serials:
    description: By inventory name, the result of M(ansible.builtin.slurp) for C(/sys/class/dmi/id/product_serial).
    type: dict
    default: {}
  unreachable:
    description: Hosts that may be wiped although they give no login. One that is seen running a job still is not.
    type: list
    elements: str
    default: []
  again:
    description: Hosts to wipe anew although their last reimage is unfinished.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Decide which hosts may be wiped
  gpufleet.cluster.reimage_plan:
    hosts: "{{ ansible_play_hosts_all }}"
    nodes: "{{ ansible_play_hosts | map('extract', hostvars, 'node') }}"
    bmcs: "{{ bmcs }}"
    maas: "{{ machines }}"
  run_once: true
  register: plan
"""

RETURN = r"""
install_hosts:
  description: The hosts that MAAS is to deploy, and whose new SSH host key is to be recorded.
  returned: success
  type: list
  elements: str
bmc_system_ids:
  description: The Redfish system of each of RV(install_hosts).
  returned: success
  type: dict
replace_installations:
  description: For M(gpufleet.cluster.maas_machine), the installation that is to go on each host that starts anew.
  returned: success
  type: dict
failed_hosts:
  description: The hosts that are refused, each with the reason.
  returned: success
  type: dict
"""
