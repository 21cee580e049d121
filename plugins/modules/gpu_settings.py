#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_settings
short_description: Set persistence mode, ECC, power limit and clocks of NVIDIA GPUs
version_added: 0.1.0
description:
  - Checks every value against every GPU's limits, then changes the GPUs that differ and reads them back.
  - An option that is not given is left alone, both now and at boot.
  - Turning persistence mode on is harmless, and is done even on a busy host. Every other setting is disruptive.
author: The gpufleet.cluster maintainers
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  persistence_mode:
    description:
      - Keep the driver attached to idle GPUs. Without it, they forget their power limit and clocks.
      - At boot, this is up to C(nvidia-persistenced).
    type: bool
  ecc:
    description:
      - Whether memory errors are corrected. A change takes effect at the next reboot, which this module leaves to you.
    type: bool
  power_limit:
    description: Watts for each GPU, or V(default).
    type: str
  application_clocks:
    description:
      - V(max), V(default), or the memory and graphics clocks in MHz, such as V(2619,1980).
      - Driver 590 dropped application clocks. From there on, only V(default) is accepted.
    type: str
  gpus:
    description: The GPUs to set, each by index, UUID or PCI address. Without this option, all of them.
    type: list
    elements: str
  persist:
    description:
      - Write O(power_limit) and O(application_clocks), which a reboot clears, to the script
        C(/etc/gpufleet/gpu-settings.sh). The C(gpu_driver) role runs it at boot.
      - V(false) takes the given options out of the script, and so does the value V(default).
        A script with nothing left to set is removed.
    type: bool
    default: true
  require_driver:
    description: With V(false), a driver that is absent or does not answer gives a RV(note) instead of a failure.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for each call of C(nvidia-smi).
    type: int
    default: 60
notes:
  - Locked clocks (C(nvidia-smi -lgc)) are not offered, because the report of C(nvidia-smi) does not show them.
"""

EXAMPLES = r"""
- name: Prepare the GPUs for training
  gpufleet.cluster.gpu_settings:
    persistence_mode: true
    ecc: true
  become: true

- name: Cap two GPUs until the next reboot, as soon as the host is idle
  gpufleet.cluster.gpu_settings:
    gpus: ["0", "0000:3b:00.0"]
    power_limit: 500
    persist: false
    allow_disruption: true
  become: true
"""

RETURN = r"""
pending:
  description: The changes that were held back, with the reason.
  returned: success
  type: list
  elements: str
  sample: ["GPU power_limit 500 W (in service)"]
reboot_required:
  description: Whether the wished ECC mode is set but waits for a reboot, also from an earlier run.
  returned: success
  type: bool
note:
  description: Why nothing was looked at.
  returned: when O(require_driver=false) and the driver does not answer
  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS, carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.gpu.settings import GpuSettings
from ..module_utils._node.gpu.smi import DriverError
from ..module_utils._node.gpu.wishes import Wishes
from ..module_utils._node.system import System

_WISH_OPTIONS: dict[str, Any] = {
    "persistence_mode": {"type": "bool"},
    "ecc": {"type": "bool"},
    "power_limit": {"type": "str"},
    "application_clocks": {"type": "str"},
    "gpus": {"type": "list", "elements": "str"},
}
ARGUMENT_SPEC: dict[str, Any] = {
    **_WISH_OPTIONS,
    "persist": {"type": "bool", "default": True},
    "require_driver": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 60},
    **DISRUPTION_OPTIONS,
}


def configure(module: AnsibleModule, system: System) -> dict[str, Any]:
    wishes = Wishes(**{option: module.params[option] for option in _WISH_OPTIONS})
    try:
        settings = GpuSettings(system, wishes, module.params["persist"], module.params["timeout"])
    except DriverError as error:
        if module.params["require_driver"]:
            raise
        return {"changed": False, "pending": [], "reboot_required": False, "note": f"Nothing was set. {error}"}

    persistence = carry_out(module, system, settings.turn_persistence_on())
    rest = carry_out(module, system, settings.change_the_rest())
    reboot_required = settings.needs_reboot(rest_was_changed=rest["changed"])
    # Someone else may have set the pending mode.
    if reboot_required and not module.check_mode:
        settings.record_reboot()
    return {
        "changed": persistence["changed"] or rest["changed"],
        "pending": rest["pending"],
        "diff": persistence.get("diff", []) + rest.get("diff", []),
        "reboot_required": reboot_required,
    }


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(**configure(module, System()))


if __name__ == "__main__":
    main()
