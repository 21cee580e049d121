#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_reboot
short_description: Reboot a host if it needs it and no job would be hurt
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Reboots when an earlier change recorded the need on the host, or when O(reason) is given.
  - Hosts of one rack take turns. Whether the host is busy is asked after its turn has come.
  - A host that is waited for holds one of Ansible's forks. To reboot more hosts than that at once, use O(wait=false)
    and then O(after_boot_id), as the role C(gpufleet.cluster.reboot) does.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  reason:
    description: Reboot for this reason, even if none is recorded.
    type: str
  require_drain:
    description:
      - For C(upgrade.yml). Fail unless the ledger still has the host out for that work, with no hold and no pause.
      - Where the host runs Slurm, it must also be idle and drained under our reason. A busy host fails too.
    type: bool
    default: false
  wait:
    description: Wait until the host has booted again.
    type: bool
    default: true
  after_boot_id:
    description: Do not reboot. Only wait until the host has finished another boot than this one.
    type: str
  wait_timeout:
    description: Seconds that the host may take to come back.
    type: int
    default: 1800
  stagger_interval:
    description:
      - Seconds between reboots in one rack, which is the host variable C(node_rack). A host without one does not wait.
    type: float
    default: 10
"""

EXAMPLES = r"""
- name: Reboot the idle nodes for a new kernel
  gpufleet.cluster.node_reboot:
    reason: a new kernel
    allow_disruption: true
"""

RETURN = r"""
pending:
  description: The reboot and the reason, if it was held back.
  returned: always
  type: list
  elements: str
  sample: ["reboot for ECC (in service)"]
boot_id:
  description: The boot that was ended.
  returned: changed
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import exit_with_change
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.reboot import REBOOT_OPTIONS
from ..module_utils._node.reboot import plan_reboot
from ..module_utils._node.system import System, boot_id

ARGUMENT_SPEC = REBOOT_OPTIONS


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    system = System()
    with failing_cleanly(module):
        reboot = plan_reboot(system, module.params["reason"], module.params["require_drain"])
        exit_with_change(module, system, reboot, boot_id=boot_id(system))


if __name__ == "__main__":
    main()
