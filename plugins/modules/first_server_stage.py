#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: first_server_stage
short_description: Note how far the first server's install has got
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - A step of the role C(first_server). From this note in the state directory, M(gpufleet.cluster.first_server_plan)
    takes up a run that was killed. In check mode nothing is noted.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  stage:
    description: What is true of the task's host now.
    type: str
    required: true
    choices:
      preparing: It was found empty, and its BMC is about to get the medium.
      starting: It is off, and is about to be powered on into the installer.
      installing: It was powered on.
      written: The installer has powered it off.
"""

EXAMPLES = r"""
- name: Note that the installer runs
  gpufleet.cluster.first_server_stage:
    stage: installing
"""

RETURN = r"""
stage:
  description: The stage that was given.
  returned: success
  type: str
"""
