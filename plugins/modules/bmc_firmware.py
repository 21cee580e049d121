#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_firmware
short_description: Update BMC, BIOS and device firmware through BMCs
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Brings each server to its profile's C(versions.bmc), C(versions.bios) and C(versions.devices). With one BMC, the
    wanted versions are those of O(images).
  - The BMC is updated first and waited for. The other images are staged, and applied in one restart of the server.
    An update has succeeded only when the version has been read back.
  - A new image goes to one server, and then to a batch at a time. Once it has failed on some, it goes to no more.
  - What is under way and what has failed is kept in C(firmware.json) under C(gpufleet_state_dir). So the limits hold
    across runs, and a run that was killed goes on without sending again an image that is staged or being applied.
  - A BMC cannot see whether its server runs a job. Choosing hosts that may be restarted is up to the caller.
options:
  images:
    description:
      - The images to choose from. With O(hosts), they replace each host's C(firmware_images).
      - Each has C(component) (V(bmc), V(bios), or a key of C(versions.devices)), C(version), C(checksum) (such as
        C(sha256:HEX)), and either C(src) or C(url).
      - C(src) is an absolute path on the host that runs the task, and is pushed to the BMC.
      - C(url) is fetched by the BMC. The host that runs the task fetches it first to check it, unless the image has
        C(verify=false). That proves what the server sent then, not what it sends the BMC.
      - C(targets) is a list of Redfish URIs, for a BMC that must be told where an image goes.
    type: list
    elements: dict
  skip_without_images:
    description:
      - Leave out, without contacting them, those of O(hosts) that have no images and no update under way.
    type: bool
    default: false
  batch_size:
    description:
      - How many servers may be in the middle of an update. One with a staged image counts until that is read back.
    type: int
    default: 16
  canary_count:
    description:
      - How many servers may hold an image that has not yet succeeded on any. V(0) starts with a whole batch.
    type: int
    default: 1
  max_failures:
    description:
      - An image that has failed on this many servers, in this run or earlier ones, is not sent or activated any more.
    type: int
    default: 2
  forget_failures:
    description:
      - Start by forgetting the earlier failures of these hosts' images.
    type: bool
    default: false
  reboot:
    description:
      - Restart or power on a server whose images are staged. Otherwise they wait for its next boot.
    type: bool
    default: false
  reboot_hosts:
    description:
      - Those of O(hosts) that are treated as with O(reboot).
    type: list
    elements: str
    default: []
  held_hosts:
    description:
      - Those of O(hosts) to which nothing is written, whatever the other options say.
      - Their differences are returned in RV(pending_hosts).
      - A list of names, or a dictionary from each name to the reason to report.
      - A name that is not in the inventory fails the task before any request.
    type: raw
  rebooted_hosts:
    description:
      - Those of O(hosts) that were restarted by other means since their images were staged. They are waited for and
        read back, which makes room for the next batch.
    type: list
    elements: str
    default: []
  lost_hosts:
    description:
      - Those of O(hosts) whose OS did not come back from such a restart. That counts against their staged images.
    type: list
    elements: str
    default: []
  repin_after_update:
    description:
      - Pin whatever certificate a pinned BMC shows while it restarts into firmware that this module sent.
      - Otherwise a BMC that comes back with a new certificate fails, and is sent no credentials.
    type: bool
    default: false
  transfer_timeout:
    description:
      - Seconds for one upload, or for the download that checks a URL.
    type: float
    default: 1800
  settle_timeout:
    description:
      - Seconds that a BMC gets to show an effect, such as the new version once its task has ended, a task after an
        upload that got no answer, or power after a power-on.
    type: float
    default: 600
  wait_timeout:
    description:
      - Seconds to wait for each server, not counting the wait for its turn or for a place in the batch.
    type: int
    default: 7200
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 5
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.bmc.shutdown
  - gpufleet.cluster.fleet.stagger
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Update one BMC
  gpufleet.cluster.bmc_firmware:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    images:
      - component: bmc
        version: 7.20.10.05
        src: /srv/firmware/iDRAC_7.20.10.05.EXE
        checksum: sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
  delegate_to: localhost

- name: Bring each host to its profile's versions, restarting new hosts and leaving a busy one alone
  gpufleet.cluster.bmc_firmware:
    hosts: "{{ ansible_play_hosts }}"
    reboot_hosts: [gpu007, gpu008]
    held_hosts:
      gpu001: a job is running
  run_once: true
  delegate_to: localhost
"""

RETURN = r"""
versions:
  description: The versions now in effect for the wanted components.
  returned: for one BMC
  type: dict
  sample: {bmc: 7.20.10.05, bios: 2.1.5}
reboot_required:
  description: Whether images are staged and wait for a boot. Never true for a host that is held.
  returned: for one BMC
  type: bool
rebooted:
  description: Whether this task restarted or powered on the server.
  returned: for one BMC
  type: bool
pending:
  description: The differences that remain, each with the reason.
  returned: for one BMC, if there are any
  type: list
  elements: str
hosts:
  description: The first three values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {versions: {bios: 2.1.5}, reboot_required: true, rebooted: false, changed: true}}
failed_hosts:
  description: The reason for each host that failed, or that was not updated because its image has failed on others.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The update to bios 2.2.8 failed. JID_1001 ended as Failed: Unable to verify the signature."}
pending_hosts:
  description: The differences that remain because the host is held, there is no image, or the batch stays full.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: [firmware bios 2.1.5 to 2.2.8 (a job is running)]}
reboot_required_hosts:
  description: The hosts for which RV(reboot_required) is true.
  returned: with O(hosts)
  type: list
  elements: str
queued_hosts:
  description: The hosts that were not started because the batch is full. Reboot the others, and call the module again.
  returned: with O(hosts)
  type: list
  elements: str
powered_on_hosts:
  description: The hosts that this task restarted or powered on, failed ones too. They boot whatever is on their disk.
  returned: with O(hosts)
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ..module_utils._ansible.bmc import read_shutdown
from ..module_utils._ansible.firmware import FIRMWARE_OPTIONS
from ..module_utils._ansible.fleet import exit_pass, read_targets
from ..module_utils._bmc.client import HAS_REDFISH
from ..module_utils._bmc.firmware.request import Limits
from ..module_utils._bmc.firmware.visit import update_firmware

ARGUMENT_SPEC = FIRMWARE_OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    options = module.params
    if not HAS_REDFISH:
        module.fail_json(msg=missing_required_lib("redfish"))
    limits = Limits(options["timeout"], options["transfer_timeout"], options["settle_timeout"], read_shutdown(module))
    exit_pass(module, update_firmware(read_targets(module), limits, module.check_mode), "handled")


if __name__ == "__main__":
    main()
