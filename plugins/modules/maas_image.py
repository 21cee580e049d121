#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_image
short_description: Import OS images into MAAS
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Selects the releases, has MAAS import what it lacks, and waits until every file of each image is complete.
  - The release that MAAS commissions with is always included, since no machine gets anywhere without it.
  - Other releases and architectures that are selected stay so.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  releases:
    description: Releases, as V(jammy) or V(ubuntu/jammy). Uploaded images, V(custom/NAME), are passed over.
    type: list
    elements: str
    default: []
  architectures:
    description: The architectures to have of each.
    type: list
    elements: str
    default: [amd64]
  source_url:
    description:
      - The simplestreams address to import from, such as a local mirror. It replaces the address of MAAS's one source,
        whose keyring stays. Where MAAS has several sources, it says which to select from.
    type: str
  state:
    description: V(absent) removes the selections, and MAAS drops their files at its next import.
    type: str
    choices: [present, absent]
    default: present
  wait_timeout:
    description: Seconds to wait for the import. It goes on after that, and the next run waits again.
    type: int
    default: 3600
  poll_interval:
    description: Seconds between two looks while waiting.
    type: float
    default: 10
"""

EXAMPLES = r"""
- name: Have Ubuntu 22.04 and 24.04, from the site's mirror
  gpufleet.cluster.maas_image:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    releases: [jammy, noble]
    source_url: http://mirror.example.org/maas/images/ephemeral-v3/stable/
"""

RETURN = r"""
images:
  description: The source, and the architectures of each selected release.
  returned: success
  type: dict
  sample: {source: "http://images.maas.io/ephemeral-v3/stable/", ubuntu/jammy: [amd64]}
"""

from typing import Any

from ..module_utils._ansible.fleet import wait_options
from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.images import Images

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    **wait_options(3600, 10),
    "releases": {"type": "list", "elements": "str", "default": []},
    "architectures": {"type": "list", "elements": "str", "default": ["amd64"]},
    "source_url": {"type": "str"},
}


def main() -> None:
    manage(Images, "images", ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
