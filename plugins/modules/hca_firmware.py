#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hca_firmware
short_description: Burn the firmware of ConnectX adapters and their transceivers
version_added: 0.1.0
description:
  - Burns each card that differs from the wanted version with C(flint) or C(mstflint), once for all its ports, and
    reads its flash back. Every image is checked first, and the first card that fails stops the rest.
  - An adapter's image is asked for its own PSID and version. One that does not match is never burnt.
  - Transceivers restart at once, which drops their links. Adapters run the new firmware after a reboot, which this
    module asks for and leaves to you. Call it again afterwards, to prove that each card is back, runs the version and
    has the links that it had.
  - Until a host has proved a firmware, only two hosts get it. See O(batch_size) for the rest.
author: The gpufleet.cluster maintainers
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  images:
    description:
      - The files to choose from. They reach only a host that needs a burn, in check mode too, and do not stay there.
      - Adapters are left alone if none is for adapters, and so are the kinds of transceiver that none is for.
    type: list
    elements: dict
    required: true
    suboptions:
      src:
        description: An unpacked C(.bin) file on the controller.
        type: str
      url:
        description: Where the host downloads it instead, through apt's proxy if it has one.
        type: str
      checksum:
        description: V(sha256:) or V(sha512:), and the digest.
        type: str
        required: true
      transceiver_version:
        description: Marks an image for transceivers, and gives its version, which C(flint) cannot read from the file.
        type: str
  adapter_versions:
    description:
      - The version for each PSID, as in a profile's C(versions.adapter_firmware), or a list of those that are right.
      - A card that has none of them gets the newest, even if that is a step back. One with another PSID is left alone.
    type: dict
    default: {}
  transceiver_versions:
    description:
      - As in a profile's C(versions.transceiver_firmware). A version's first number stands for the kind of module,
        and a module that has none of its kind's versions gets the newest.
    type: list
    elements: str
    default: []
  batch_size:
    description:
      - The most hosts that may have been given a firmware without having proved it. Others are held back.
      - The count is kept in C(hca_rollout.json) in the controller's state directory, so it spans runs.
    type: int
    default: 32
  plan_only:
    description: Only return what is to be done. Unlike check mode, this looks at no image.
    type: bool
    default: false
  timeout:
    description: Seconds to wait for each burn.
    type: int
    default: 1800
  link_timeout:
    description: Seconds to wait for a transceiver to restart, and for the links to come back.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Burn the adapters and their transceivers
  gpufleet.cluster.hca_firmware: &firmware
    adapter_versions: {MT_0000000838: 28.43.1014}
    transceiver_versions: [47.171.0001]
    images:
      - src: firmware/fw-ConnectX7-rel-28_43_1014-MCX75310AAS-NEA_Ax.signed.bin
        checksum: sha256:3f1c0d5e0b6a4c2f9a7e8d1b5c3a6f4e2d9b7c8a1e0f3d5b6c4a2e9f7d8b1c0a
      - url: http://mirror.example.org/firmware/sec_issu_47_171_00001_dev_signed.bin
        checksum: sha256:9a7e8d1b5c3a6f4e2d9b7c8a1e0f3d5b6c4a2e9f7d8b1c0a3f1c0d5e0b6a4c2f
        transceiver_version: 47.171.0001
  become: true

- name: Reboot, if that is needed
  gpufleet.cluster.node_reboot:
  become: true

- name: Prove that they run it
  gpufleet.cluster.hca_firmware: *firmware
  become: true
"""

RETURN = r"""
to_burn:
  description: The firmware that some card still needs.
  returned: success
  type: list
  elements: str
  sample: [MT_0000000838 28.43.1014]
unproven:
  description: The firmware that the host was given, and has not yet proved.
  returned: success
  type: list
  elements: str
running:
  description: The wanted firmware that some card runs.
  returned: success
  type: list
  elements: str
  sample: [transceiver 47.171.0001]
due:
  description: Whether there is something to burn or to prove that is not held back.
  returned: success
  type: bool
reboot_required:
  description: Whether a card has the wanted firmware in its flash and runs another, also from an earlier run.
  returned: success
  type: bool
pending:
  description: The burns that were held back, with the reason.
  returned: success
  type: list
  elements: str
  sample: ["firmware MT_0000000838 28.43.1014 on 8 cards (in service)"]
"""

import tempfile
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.hca import FIRMWARE_OPTIONS
from ..module_utils._node.guard import reason_to_hold
from ..module_utils._node.hca.firmware import FirmwareUpdate
from ..module_utils._node.hca.images import Image
from ..module_utils._node.hca.survey import Wanted, describe
from ..module_utils._node.hca.versions import TRANSCEIVER
from ..module_utils._node.system import System

ARGUMENT_SPEC = FIRMWARE_OPTIONS


def burn(module: AnsibleModule, system: System, update: FirmwareUpdate, images: list[Image]) -> dict[str, Any]:
    result: dict[str, Any] = {"changed": False, "pending": [], "diff": []}
    with tempfile.TemporaryDirectory() as directory:
        for change in update.changes(images, Path(directory)):
            outcome = carry_out(module, system, change)
            if outcome["pending"]:
                return {**result, "pending": outcome["pending"]}
            result = {**outcome, "diff": result["diff"] + outcome["diff"]}
    return result


def configure(module: AnsibleModule, system: System) -> dict[str, Any]:
    options = module.params
    images = [Image.from_options(image) for image in options["images"]]
    wanted = Wanted.read(options["adapter_versions"], options["transceiver_versions"], images)
    update = FirmwareUpdate(system, wanted, options["timeout"], options["link_timeout"])

    burns = update.survey.burns
    result: dict[str, Any] = {"changed": False, "pending": []}
    if burns and (reason := reason_to_hold(system, options["allow_disruption"])):
        result["pending"] = [f"{describe(burns)} ({reason})"]
    elif burns and not options["plan_only"]:
        result = burn(module, system, update, images)
    if not (module.check_mode or options["plan_only"]):
        update.finish()

    left = update.survey.burns
    would_flash = result["changed"] and module.check_mode and any(each.firmware.target != TRANSCEIVER for each in left)
    return {
        **result,
        "to_burn": sorted({str(each.firmware) for each in left}),
        "unproven": update.trials.unproven,
        "running": sorted(map(str, update.survey.running)),
        "due": bool(left or update.needs_reboot or update.trials.unproven) and not result["pending"],
        "reboot_required": update.needs_reboot or would_flash,
    }


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(**configure(module, System()))


if __name__ == "__main__":
    main()
