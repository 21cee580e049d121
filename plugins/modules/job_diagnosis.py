#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_diagnosis
short_description: Tell why a training job crashed, hung or slowed
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - The same as C(gpufleet diagnose). It reads the files on the host that it runs on, and joins them with what the job's
    hosts have said. Logs only nominate a host. C(unknown) is a proper answer.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
options:
  paths:
    description: Logs, Flight Recorder dumps, py-spy's output, snapshots and verdicts. Directories and patterns too.
    type: list
    elements: path
    default: []
  hosts:
    description:
      - By host, the registered results of M(gpufleet.cluster.job_snapshot) and M(gpufleet.cluster.node_health), as a
        list. A result that is unreachable or failed counts as such.
    type: dict
    default: {}
  step_pattern:
    description: A regular expression for the job's own step lines, with the groups C(step) and C(seconds).
    type: str
  expected_step_seconds:
    description: What a step takes when all is well. Only this shows a job that is slow from its start.
    type: float
  expected_rate:
    description: The same for a trainer that logs tokens or samples a second.
    type: float
  checkpoint_every:
    description: Steps between checkpoints, for a log that does not mention them.
    type: int
"""

EXAMPLES = r"""
- name: Diagnose a job by its log
  gpufleet.cluster.job_diagnosis:
    paths: [/shared/llama/slurm-4711.out]
  register: diagnosis
"""

RETURN = r"""
fate:
  description:
    - V(crashed_at_start), V(crashed), V(hung), V(diverged), V(cancelled), V(slow), V(busy), V(no_failure)
      or V(unknown).
  returned: success
  type: str
cause:
  description:
    - V(gpu_hardware), V(network), V(out_of_memory), V(host_out_of_memory), V(user_code), V(collective_mismatch),
      V(storage), V(configuration), V(unknown), or V(none) for a job that has not failed.
  returned: success
  type: str
summary:
  description: A sentence or two.
  returned: success
  type: str
blame_hardware:
  description: Whether the evidence points at hardware. That is not yet a conviction.
  returned: success
  type: bool
suspect_ranks:
  description: Empty if nothing singles one out.
  returned: success
  type: list
  elements: int
suspect_hosts:
  description: Likewise.
  returned: success
  type: list
  elements: str
faulty_hosts:
  description: Those that their own checks convict.
  returned: success
  type: list
  elements: str
retry:
  description: Whether the same job can be expected to get further without the suspects.
  returned: success
  type: bool
location:
  description: Where in the user's code the error was raised, or null.
  returned: success
  type: str
  sample: /job/train.py:35 in main
evidence:
  description: The lines that decided it.
  returned: success
  type: list
  elements: str
advice:
  description: What to do next.
  returned: success
  type: str
speed:
  description: The usual step, the C(slow_steps) and the C(slowdowns). Null if no step in the logs has a time.
  returned: success
  type: dict
gaps:
  description: What could not be read or gathered.
  returned: success
  type: list
  elements: str
report:
  description: All of it as lines for a person.
  returned: success
  type: list
  elements: str
"""

import glob
from pathlib import Path
from typing import Any

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.unlogged import UnloggedModule
from ..module_utils._core.errors import FleetError
from ..module_utils._jobs.case import Case
from ..module_utils._jobs.hosts.snapshot import from_task_results
from ..module_utils._jobs.judging import diagnose
from ..module_utils._jobs.speed.formats import own_format
from ..module_utils._jobs.speed.judging import Expectation
from ..module_utils._jobs.wording import plain_lines

ARGUMENT_SPEC: dict[str, Any] = {
    "paths": {"type": "list", "elements": "path", "default": []},
    "hosts": {"type": "dict", "default": {}},
    "step_pattern": {"type": "str"},
    "expected_step_seconds": {"type": "float"},
    "expected_rate": {"type": "float"},
    "checkpoint_every": {"type": "int"},
}


def main() -> None:
    # Ansible would copy every host's logs and stacks into this host's journal.
    module = UnloggedModule(ARGUMENT_SPEC, supports_check_mode=True)  # type: ignore[no-untyped-call]
    options = module.params
    # Or they would all travel back with the result.
    results_by_host = options.pop("hosts")
    with failing_cleanly(module):
        if any((options[name] or 0) < 0 for name in ("expected_step_seconds", "expected_rate", "checkpoint_every")):
            raise FleetError("What is expected of a step cannot be negative.")
        case = Case(own_format(options["step_pattern"]) if options["step_pattern"] else None)
        for pattern in options["paths"]:
            for path in sorted(glob.glob(pattern, recursive=True)) or [pattern]:  # noqa: PTH207
                case.add_path(Path(path))
        for host, results in results_by_host.items():
            case.add_snapshot(from_task_results(host, results), host)
        expectation = Expectation(
            options["expected_step_seconds"], options["expected_rate"], options["checkpoint_every"]
        )
        diagnosis = diagnose(case, expectation)
        module.exit_json(changed=False, **diagnosis.to_dict(), report=plain_lines(diagnosis))


if __name__ == "__main__":
    main()
