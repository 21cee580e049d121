#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_snapshot
short_description: Gather what one node shows of a training job
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Finds the job's ranks, those in containers too, and looks at each twice, to tell a hung one from one that moves. It
    stops no process.
  - Stacks come from the supervisor's probe, which also gives a Flight Recorder dump, or else from C(py-spy).
  - It also notes what ought to be the same on all hosts, and the kernel's kills for memory. Use C(become).
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  job:
    description: Slurm's id, or the name of a supervised run. It is needed only where several jobs share the node.
    type: str
  files:
    description: Patterns for logs and dumps on this node's own disks. Of a log, only the end is taken.
    type: list
    elements: str
    default: []
  code:
    description: Files or directories of code to compare between hosts.
    type: list
    elements: str
    default: []
  image:
    description: A Docker image to compare between hosts. That of a running job is compared anyway.
    type: str
  python:
    description: An interpreter whose packages to compare between hosts. It is not run.
    type: str
  minutes:
    description: How far back a kill for memory counts.
    type: float
    default: 60
  py_spy:
    description: The program, if it is not on the path.
    type: str
    default: py-spy
"""

EXAMPLES = r"""
- name: Look at a job that hangs
  gpufleet.cluster.job_snapshot:
    files: ["/home/*/.cache/torch/*trace_rank_*"]
  become: true
  register: seen
"""

RETURN = r"""
snapshot:
  description: For M(gpufleet.cluster.job_diagnosis), or as a JSON file for C(gpufleet diagnose).
  returned: success
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._jobs.hosts.taking import Request, take_snapshot

ARGUMENT_SPEC: dict[str, Any] = {
    "job": {"type": "str"},
    "files": {"type": "list", "elements": "str", "default": []},
    "code": {"type": "list", "elements": "str", "default": []},
    "image": {"type": "str"},
    "python": {"type": "str"},
    "minutes": {"type": "float", "default": 60},
    "py_spy": {"type": "str", "default": "py-spy"},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(changed=False, snapshot=take_snapshot(Request(**module.params)).to_dict())


if __name__ == "__main__":
    main()
