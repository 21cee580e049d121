#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hca_config
short_description: Set the firmware settings of ConnectX adapters
version_added: 0.1.0
description:
  - Checks every name against every card, then stores the values that differ with C(mlxconfig) or C(mstconfig), once
    for each card, and reads them back.
  - A card uses them after a reboot, which this module asks for and leaves to you. Call it again afterwards, and it
    fails if the reboot was not enough.
author: The gpufleet.cluster maintainers
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  settings:
    description:
      - For each PSID, the values by name, as in a profile's C(fabric.adapter_settings). Others are left alone.
      - What C(mlxconfig) shows as V(IB\(1\)) may be given as V(IB), V(ib), V(1) or in full,
        and V(True\(1\)) also as V(true).
      - An element of an array has its index in the name, as in C(ESWITCH_HAIRPIN_DESCRIPTORS[0]).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Make the compute adapters InfiniBand, with relaxed ordering
  gpufleet.cluster.hca_config:
    settings:
      MT_0000000838:
        LINK_TYPE_P1: IB
        PCI_WR_ORDERING: force_relax
        ADVANCED_PCI_SETTINGS: true
        MAX_ACC_OUT_READ: 128
  become: true
"""

RETURN = r"""
reboot_required:
  description: Whether a wanted value is stored but not yet in use, also from an earlier run.
  returned: success
  type: bool
deferred:
  description: Settings that a card does not offer as it is. Another may turn them on, so call again after the reboot.
  returned: success
  type: list
  elements: str
  sample: [MAX_ACC_OUT_READ]
pending:
  description: The changes that were held back, with the reason.
  returned: success
  type: list
  elements: str
  sample: ["adapter settings LINK_TYPE_P1 (in service)"]
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS, carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.hca.settings import AdapterSettings
from ..module_utils._node.system import System

ARGUMENT_SPEC: dict[str, Any] = {"settings": {"type": "dict", "required": True}, **DISRUPTION_OPTIONS}


def configure(module: AnsibleModule, system: System) -> dict[str, Any]:
    settings = AdapterSettings(system, module.params["settings"])
    result = carry_out(module, system, settings.plan())
    if not module.check_mode:
        settings.record_reboot()
    reboot_required = settings.needs_reboot_once_set if result["changed"] else bool(settings.awaited)
    return {**result, "reboot_required": reboot_required, "deferred": settings.deferred}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(**configure(module, System()))


if __name__ == "__main__":
    main()
