#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_package_repository
short_description: Point MAAS's machines at a package mirror, or add a repository
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Machines use these while they commission and deploy, and keep them in their apt sources.
  - Commissioning needs packages from C(universe). So it is enabled again if it was disabled, and a mirror of Ubuntu's
    archive that lacks it is refused.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  name:
    description: V(main_archive) is Ubuntu for amd64, V(ports_archive) for arm64. Any other names one of your own.
    type: str
    default: main_archive
  repository_url:
    description: Its address. Required unless O(state=absent).
    type: str
  signing_key:
    description: The armoured public key that signs it, if that is not Ubuntu's.
    type: str
  distributions:
    description: The suites of a repository of your own.
    type: list
    elements: str
  components:
    description: The components of a repository of your own.
    type: list
    elements: str
  verify:
    description: Ask a new mirror of Ubuntu for its indexes of main and universe, from the host that runs the task.
    type: bool
    default: true
  releases:
    description: The releases to ask it for, besides the one that MAAS commissions with.
    type: list
    elements: str
    default: []
  state:
    description: Only a repository of your own can be V(absent).
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Install from the site's mirror
  gpufleet.cluster.maas_package_repository:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    repository_url: http://mirror.example.org/ubuntu
    releases: [jammy]
"""

RETURN = r"""
repository:
  description: Its fields, by MAAS's names.
  returned: success
  type: dict
  sample: {url: "http://mirror.example.org/ubuntu", enabled: true, disabled_components: []}
"""

from typing import Any

from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.repositories import PackageRepository

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    "name": {"type": "str", "default": "main_archive"},
    "repository_url": {"type": "str"},
    "signing_key": {"type": "str", "no_log": False},
    "distributions": {"type": "list", "elements": "str"},
    "components": {"type": "list", "elements": "str"},
    "verify": {"type": "bool", "default": True},
    "releases": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    manage(PackageRepository, "repository", ARGUMENT_SPEC, required_if=[("state", "present", ["repository_url"])])


if __name__ == "__main__":
    main()
