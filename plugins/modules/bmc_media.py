#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_media
short_description: Insert and eject virtual media
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Has the BMC of one server, or of each in the fleet, attach an image from a URL, and reads that back.
  - It restarts nothing. To boot from the medium, give RV(boot_device) to M(gpufleet.cluster.bmc_boot).
options:
  state:
    description: What the virtual drives of this O(media_type) should hold.
    type: str
    default: inserted
    choices:
      inserted: O(image) and nothing else. Any other medium is ejected first.
      ejected: Nothing. With O(image), only that one is ejected.
  image:
    description:
      - An C(http), C(https), C(nfs) or C(cifs) URL that the BMC can reach. Most BMCs need a server that answers Range
        requests, for as long as the medium is in use.
      - A user name and password in it are given to the BMC separately. They and the query are never shown, and do not
        count when two URLs are compared.
    type: str
  media_type:
    description: What the server is to see. It decides which drive is used.
    type: str
    default: cd
    choices: [cd, usb_stick, floppy]
  wait_timeout:
    description:
      - Seconds to wait for the BMC to show the change.
    type: int
    default: 300
  poll_interval:
    description:
      - Seconds between two looks at a BMC.
    type: float
    default: 1
extends_documentation_fragment:
  - gpufleet.cluster.bmc
  - gpufleet.cluster.fleet
  - gpufleet.cluster.attributes
"""

EXAMPLES = r"""
- name: Give one server a rescue system
  gpufleet.cluster.bmc_media:
    address: "{{ bmc_address }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    image: http://files.example.org/rescue.iso
  delegate_to: localhost

- name: Empty the virtual CD drives of the whole fleet
  gpufleet.cluster.bmc_media:
    hosts: "{{ ansible_play_hosts }}"
    state: ejected
  run_once: true
  delegate_to: localhost
"""

RETURN = r"""
slot:
  description: The BMC's name for the drive that holds the image. Null after an ejection.
  returned: for one BMC
  type: str
  sample: EXT1
image:
  description: The URL without its login and query. Null after an ejection.
  returned: for one BMC
  type: str
boot_device:
  description:
    - The boot override that starts this server from its virtual CD.
    - Null for other media types, and on an iDRAC before 6.00, which has no such override.
  returned: for one BMC
  type: str
  sample: UsbCd
hosts:
  description: The values above, and C(changed), for each host that succeeded.
  returned: with O(hosts)
  type: dict
  sample: {gpu001: {slot: "1", image: "http://files.example.org/rescue.iso", boot_device: Cd, changed: true}}
failed_hosts:
  description: The reason for each host that failed.
  returned: with O(hosts)
  type: dict
  sample: {gpu002: "The BMC at 10.0.0.2:443 did not answer within 60 s."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.bmc import BMC_OPTIONS, visit_bmcs
from ..module_utils._ansible.fleet import wait_options
from ..module_utils._bmc.media import media_step
from ..module_utils._bmc.media_slots import MEDIA_TYPES

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **wait_options(timeout=300, poll_interval=1),
    "state": {"type": "str", "default": "inserted", "choices": ["inserted", "ejected"]},
    "image": {"type": "str", "no_log": True},
    "media_type": {"type": "str", "default": "cd", "choices": list(MEDIA_TYPES)},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENT_SPEC, supports_check_mode=True)
    state, media_type = module.params["state"], module.params["media_type"]
    visit_bmcs(module, lambda visit: media_step(visit, state, media_type), state)


if __name__ == "__main__":
    main()
