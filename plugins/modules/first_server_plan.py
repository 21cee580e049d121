#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: first_server_plan
short_description: Decide whether to install the first server, go on waiting for it, or leave it alone
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - A step of the role C(first_server). It judges the task's host by the rules of M(gpufleet.cluster.bringup_plan), and
    fails if that may hold an OS, or if an install lacks a setting.
  - It runs on the controller and changes no server.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  node:
    description: The host's result of M(gpufleet.cluster.node_info).
    type: dict
    required: true
  bmcs:
    description: The result of M(gpufleet.cluster.bmc_info) with C(hosts), and with V(boot) gathered.
    type: dict
    required: true
  settings:
    description: The role's variables, without their prefix.
    type: dict
    required: true
  confirmed_empty:
    description: Hosts that may be wiped despite a doubt. One that answers SSH still is not.
    type: list
    elements: str
    default: []
  start_over:
    description: Give up the install that an earlier run began.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Decide what the server needs
  gpufleet.cluster.first_server_plan:
    node: "{{ node }}"
    bmcs: "{{ bmcs }}"
    settings: "{{ settings }}"
  register: plan
"""

RETURN = r"""
summary:
  description: The decision, in words.
  returned: success
  type: str
install:
  description: Whether to boot the installer.
  returned: success
  type: bool
wait_for_installer:
  description: Whether to wait for the installer to power the server off.
  returned: success
  type: bool
finish:
  description: Whether to take the medium away, and to record a new host key.
  returned: success
  type: bool
start:
  description: Whether to power the server on and wait for SSH.
  returned: success
  type: bool
download:
  description: Where on the controller a downloaded image belongs.
  returned: success
  type: str
medium:
  description: Where on the controller the medium is built.
  returned: success
  type: str
"""
