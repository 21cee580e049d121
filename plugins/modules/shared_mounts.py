#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: shared_mounts
short_description: Mount NFS and Lustre filesystems, now and at every boot
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Mounts each filesystem, and only then adds it to C(/etc/fstab). From then on the node's checks require it.
  - Other options, another source, a stale mount and a removal take an unmount, which is disruptive. It is never forced.
    If the new mount fails, the old one is put back.
  - It does not mount over a directory that has content, or change a line of C(/etc/fstab) that it did not write.
  - One mount that fails does not stop the others. A mount that is no longer listed is left as it is.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
requirements:
  - C(nfs-common), or a Lustre client for the running kernel
options:
  mounts:
    description:
      - Each has a C(path) and a C(source), such as V(filer:/export/home) or V(10.0.0.1@o2ib:/fs).
      - C(type) is V(nfs), the default, or V(lustre).
      - C(options) follow, and so overrule, V(hard,nosuid,nodev) for NFS and V(flock,nosuid,nodev) for Lustre.
      - C(state) is V(mounted), the default, or V(absent), which needs no source.
    type: list
    elements: dict
    required: true
  timeout:
    description: Seconds for each mount and unmount.
    type: int
    default: 150
"""

EXAMPLES = r"""
- name: Mount the projects and the datasets
  gpufleet.cluster.shared_mounts:
    mounts:
      - {path: /projects, source: "filer:/export/projects", options: nconnect=8}
      - {path: /data, source: "10.0.0.1@o2ib:10.0.0.2@o2ib:/data", type: lustre, options: ro}
      - {path: /old, state: absent}
  become: true
"""

RETURN = r"""
pending:
  description: The changes that were held back, each with its reason.
  returned: always
  type: list
  elements: str
  sample: ["remount of /projects (in service)"]
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS, carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._core.errors import FleetError
from ..module_utils._node.shared.plan import SharedPath
from ..module_utils._node.shared.wishes import read_shared_mounts
from ..module_utils._node.system import System

ARGUMENT_SPEC: dict[str, Any] = {
    "mounts": {"type": "list", "elements": "dict", "required": True},
    "timeout": {"type": "int", "default": 150},
    **DISRUPTION_OPTIONS,
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        system, outcomes, failures = System(), [], []
        for wish in read_shared_mounts(module.params["mounts"], "mounts"):
            try:
                outcomes.append(carry_out(module, system, SharedPath(system, wish, module.params["timeout"]).change()))
            except FleetError as error:
                failures.append(str(error))
        result: dict[str, Any] = {
            "changed": any(outcome["changed"] for outcome in outcomes),
            "pending": [change for outcome in outcomes for change in outcome["pending"]],
            "diff": [diff for outcome in outcomes for diff in outcome.get("diff", [])],
        }
        if failures:
            module.fail_json(msg=" ".join(failures), **result)
        module.exit_json(**result)


if __name__ == "__main__":
    main()
