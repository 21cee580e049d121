#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_launch
short_description: Start or stop a supervised training job
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Starts C(gpufleet supervise) as a Slurm job, or else by itself on this host, from where it must reach the nodes over
    SSH. Nothing is done if a job of that name already runs or waits. The task waits up to 30 s for the supervisor to
    accept its options, and fails if it gives up in the 5 s after that. It does not wait for the job.
  - The program must be at C(DIRECTORY/gpufleet-runs/NAME/gpufleet).
extends_documentation_fragment:
  - gpufleet.cluster.job
  - gpufleet.cluster.job.slurm
  - gpufleet.cluster.attributes
options:
  state:
    description: Whether the job should run.
    type: str
    choices: [started, stopped]
    default: started
  hosts:
    description: The job's nodes and its spares, by Slurm's names if it starts them.
    type: list
    elements: str
    default: []
  addresses:
    description: By host. Without a scheduler, they are used if this host cannot resolve the first one's name.
    type: dict
    default: {}
  arguments:
    description: For C(gpufleet supervise), as M(gpufleet.cluster.job_plan) returns them.
    type: list
    elements: str
    default: []
  variables:
    description: More variables for the job's environment, as a JSON object. They reach no command line.
    type: str
  slurm_options:
    description: More options for C(sbatch).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Start the job
  gpufleet.cluster.job_launch:
    name: llama-70b
    directory: /shared/llama
    scheduler: slurm
    hosts: "{{ plan.nodes }}"
    arguments: "{{ plan.arguments }}"
    variables: "{{ plan.nccl_settings | to_json | string }}"
"""

RETURN = r"""
job:
  description: Slurm's id, or the supervisor's process id. Null if there is none.
  returned: success
  type: str
queued:
  description: Whether it still waits in Slurm's queue.
  returned: success
  type: bool
run_directory:
  description: Holds the program, each attempt's logs and diagnosis, and the record of the run.
  returned: success
  type: str
log:
  description: The job's output and the supervisor's.
  returned: success
  type: str
"""

import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.jobs import JOB_OPTIONS, described, launch_of
from ..module_utils._core.errors import FleetError
from ..module_utils._jobs.launches import Wish

ARGUMENT_SPEC: dict[str, Any] = {
    **JOB_OPTIONS,
    "state": {"type": "str", "choices": ["started", "stopped"], "default": "started"},
    "hosts": {"type": "list", "elements": "str", "default": []},
    "addresses": {"type": "dict", "default": {}},
    "arguments": {"type": "list", "elements": "str", "default": []},
    "variables": {"type": "str", "no_log": True},
    "slurm_options": {"type": "list", "elements": "str", "default": []},
}


def _variables(text: str | None) -> dict[str, str]:
    try:
        return {str(name): str(value) for name, value in json.loads(text or "{}").items()}
    except (ValueError, AttributeError):
        raise FleetError("variables must be a JSON object.") from None


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    options = module.params
    with failing_cleanly(module):
        launch = launch_of(options)
        job = launch.running()
        before, after = "started" if job else "stopped", options["state"]
        if before != after and not module.check_mode:
            if job:
                launch.stop(job)
            else:
                variables = _variables(options["variables"])
                hosts, addresses = options["hosts"], options["addresses"]
                job = launch.start(Wish(hosts, options["arguments"], variables, options["slurm_options"], addresses))
        diff = {"before": f"{before}\n", "after": f"{after}\n"}
        module.exit_json(changed=before != after, diff=diff, **described(launch, job))


if __name__ == "__main__":
    main()
