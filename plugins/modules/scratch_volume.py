#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: scratch_volume
short_description: Stripe a host's empty data drives into one scratch volume
version_added: 0.1.0
description:
  - Makes one volume without redundancy, mounts it, and adds it to C(/etc/fstab) so that a failed disk does not stop
    the boot.
  - It never writes to a disk that may hold data. A partition, a signature, a mount, any other user, data in the first
    or last MiB, or a probe that fails refuses the whole change. There is no option to force it.
  - A volume of this O(name) that is already on the disks is assembled or imported, and mounted. It is never made
    again, grown or removed.
  - It does not mount over a directory that has content.
author: The gpufleet.cluster maintainers
extends_documentation_fragment:
  - gpufleet.cluster.attributes
requirements:
  - util-linux 2.37 or newer
  - C(mdadm) and C(e2fsprogs), or C(zfsutils-linux)
options:
  type:
    description: V(zfs) makes a pool with LZ4 compression. V(mdraid) makes RAID 0 with ext4, from two disks or more.
    type: str
    choices: [zfs, mdraid]
    required: true
  path:
    description: Where to mount it.
    type: str
    default: /scratch
  name:
    description: The name of the pool or array, by which later runs recognise it.
    type: str
    default: scratch
  devices:
    description:
      - Whole disks, as paths or globs. Each must match something.
      - An empty list means every local NVMe disk that does not hold the operating system.
    type: list
    elements: str
    default: []
  mode:
    description: The permissions of the volume's top directory, in octal and in quotes.
    type: str
    default: "1777"
notes:
  - ZFS refuses a pool that was last used under another host id, which a reinstallation may bring.
    On local NVMe drives it is imported all the same. On other disks, run C(zpool import -f -N) once.
"""

EXAMPLES = r"""
- name: Stripe all data drives
  gpufleet.cluster.scratch_volume:
    type: mdraid
  become: true

- name: Use the drives of one model only
  gpufleet.cluster.scratch_volume:
    type: zfs
    path: /local
    devices:
      - /dev/disk/by-id/nvme-Dell_Ent_NVMe_CM6_*
  become: true
"""

RETURN = r"""
devices:
  description: The disks of the volume.
  returned: success
  type: list
  elements: str
  sample: [/dev/nvme1n1, /dev/nvme2n1]
unused_devices:
  description: Disks that O(devices) selects but that are not part of the existing volume. They are left alone.
  returned: success
  type: list
  elements: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import exit_with_change
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.scratch.plan import ScratchVolume
from ..module_utils._node.scratch.volume import Volume
from ..module_utils._node.system import System

ARGUMENT_SPEC: dict[str, Any] = {
    "type": {"type": "str", "choices": ["zfs", "mdraid"], "required": True},
    "path": {"type": "str", "default": "/scratch"},
    "name": {"type": "str", "default": "scratch"},
    "devices": {"type": "list", "elements": "str", "default": []},
    "mode": {"type": "str", "default": "1777"},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        system = System()
        scratch = ScratchVolume(system, Volume(**{option: module.params[option] for option in ARGUMENT_SPEC}))
        exit_with_change(
            module, system, scratch.change(), devices=scratch.devices, unused_devices=scratch.unused_devices
        )


if __name__ == "__main__":
    main()
