#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_driver_packages
short_description: Install NVIDIA's driver and Fabric Manager at one version, and hold them there
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Checks that the driver, Fabric Manager and the kernel's headers are all on offer before it changes anything.
  - Pins and holds every package of the driver, and holds the kernel's metapackages.
  - Loads the driver if nothing is in its way. Otherwise it records the need for M(gpufleet.cluster.node_reboot).
  - Installing is disruptive. The repositories must be set up already, and no service is started.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  version:
    description: The full version, such as V(580.95.05).
    type: str
    required: true
  source:
    description: Whose packages to use. V(canonical) is Ubuntu's C(-server) packages.
    type: str
    choices: [nvidia, canonical]
    default: nvidia
  open_modules:
    description: Use the open kernel modules, which need Turing or newer GPUs. DMA-BUF needs them.
    type: bool
    default: true
  fabric_manager:
    description: Whether to install Fabric Manager. By default it is installed on hosts that have NVSwitches.
    type: bool
  refuse_secure_boot:
    description: Fail rather than install under Secure Boot. Say no once DKMS's signing key is enrolled.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Install the driver
  gpufleet.cluster.gpu_driver_packages:
    version: "580.95.05"
  register: driver

- name: Reboot if the driver needs it
  gpufleet.cluster.node_reboot:
  when: driver.reboot_required
"""

RETURN = r"""
pending:
  description: The change and the reason, if it was held back.
  returned: always
  type: list
  elements: str
  sample: ["driver 570.172.08 to 580.95.05 (in service)"]
reboot_required:
  description: Whether this or an earlier change waits for a reboot.
  returned: always
  type: bool
fabric_manager:
  description: Whether this host is meant to run Fabric Manager.
  returned: always
  type: bool
cuda_major:
  description: The major version of CUDA that goes with the driver. It selects DCGM's packages.
  returned: always
  type: int
  sample: 13
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS, carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.driver.catalog import Driver
from ..module_utils._node.driver.install import DriverInstall
from ..module_utils._node.pci import nvswitch_addresses
from ..module_utils._node.reboot_reasons import reboot_reasons
from ..module_utils._node.system import System

ARGUMENT_SPEC: dict[str, Any] = {
    "version": {"type": "str", "required": True},
    "source": {"type": "str", "choices": ["nvidia", "canonical"], "default": "nvidia"},
    "open_modules": {"type": "bool", "default": True},
    "fabric_manager": {"type": "bool"},
    "refuse_secure_boot": {"type": "bool", "default": True},
    **DISRUPTION_OPTIONS,
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    options = module.params
    system = System()
    with failing_cleanly(module):
        driver = Driver(options["version"], options["source"], options["open_modules"])
        fabric_manager = options["fabric_manager"]
        if fabric_manager is None:
            fabric_manager = bool(nvswitch_addresses(system))
        change = DriverInstall(system, driver, fabric_manager, not options["refuse_secure_boot"]).plan()
        module.exit_json(
            **carry_out(module, system, change),
            reboot_required=bool(reboot_reasons(system)),
            fabric_manager=fabric_manager,
            cuda_major=driver.cuda_major,
        )


if __name__ == "__main__":
    main()
