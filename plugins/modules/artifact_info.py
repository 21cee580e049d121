#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: artifact_info
short_description: List everything that the roles would download
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Works it out from the inventory alone, so the hosts need not exist yet. It prints the list, and writes it to
    C(artifacts.json), also in check mode.
  - A host is taken to run C(artifacts_release), or else C(os_distro_series), on C(artifacts_architecture), or else
    V(x86_64).
  - Use it with C(run_once).
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  hosts:
    description: Inventory names.
    type: list
    elements: str
    required: true
  report_dir:
    description:
      - Where C(artifacts.json) goes, by default C(reports) in the state directory.
      - With C(--limit), it goes to C(partial) in there.
    type: path
"""

EXAMPLES = r"""
- name: List what the GPU nodes need
  gpufleet.cluster.artifact_info:
    hosts: "{{ groups.gpu_nodes }}"
  run_once: true
  register: needs
"""

RETURN = r"""
artifacts:
  description: Each once. An address is given without its user name, password and query.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description: V(repository), V(file), V(image), V(snap), V(boot_image) or V(package).
      type: str
    name:
      description: Its address, or its name. In a package's, V(KERNEL) stands for the running kernel's release.
      type: str
    variable:
      description: The variable that points the role elsewhere. Null for a package.
      type: str
    path:
      description: What the role adds to the variable's address. Null where it adds nothing.
      type: str
    checksum:
      description: Where the role knows one.
      type: str
    system:
      description: For a package, such as V(Ubuntu 22.04 x86_64).
      type: str
    stages:
      description: The stages and playbooks that download it.
      type: list
      elements: str
report:
  description: The path of C(artifacts.json).
  returned: success
  type: str
"""
