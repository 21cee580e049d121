#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: first_server_medium
short_description: Build, serve and remove the medium that installs the first server
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - A step of the role C(first_server). It runs on the controller, for the task's host, and needs C(xorriso) there.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  state:
    description: What to do with the medium.
    type: str
    required: true
    choices:
      built: Verify Ubuntu's image, and make the medium from it anew. The diff shows the installer's answers.
      served: Have a small program serve this one file over HTTP. The program outlives the run.
      withdrawn: End that program, and remove the medium.
      absent: As V(withdrawn), and remove the downloaded image too.
  settings:
    description: The role's variables, without their prefix. V(built) and V(served) need them.
    type: dict
    default: {}
  serve_seconds:
    description: After so many seconds, the program ends by itself.
    type: int
    default: 14400
"""

EXAMPLES = r"""
- name: Stop serving the medium, and free its space
  gpufleet.cluster.first_server_medium:
    state: absent
"""

RETURN = r"""
url:
  description: Where the medium is served.
  returned: for the state V(served)
  type: str
  sample: http://198.51.100.2:8099/install-maas01.iso
"""
