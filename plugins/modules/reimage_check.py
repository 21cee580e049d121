#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: reimage_check
short_description: Refuse to reimage hosts that were not named one by one
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Fails unless C(--limit) is a list of host names that leaves out some of the cluster. Groups, wildcards, ranges,
    regular expressions, exclusions and files are refused.
  - Fails if one of the hosts is the MAAS server or runs the reinstallation, or lacks a serial, a BMC or a MAAS.
  - It runs on the controller, and contacts nothing.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  hosts:
    description: The hosts of the play.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Make sure that each host was named
  gpufleet.cluster.reimage_check:
    hosts: "{{ ansible_play_hosts_all }}"
  run_once: true
"""

RETURN = r"""
hosts:
  description: The hosts that were named.
  returned: success
  type: list
  elements: str
"""
