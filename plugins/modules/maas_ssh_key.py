#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maas_ssh_key
short_description: Manage the SSH keys that MAAS puts on new machines
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - The keys belong to the API key's user, and go to the account C(ubuntu) of each machine that this user deploys later.
  - Keys are compared without their comments. Those that are not named stay.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.maas.site
options:
  public_keys:
    description: The keys, each as the one line of its C(.pub) file.
    type: list
    elements: str
    required: true
  state:
    description: V(absent) removes them from MAAS, but not from machines that are deployed.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Let this controller log in to new machines
  gpufleet.cluster.maas_ssh_key:
    url: "{{ maas_url }}"
    api_key: "{{ maas_api_key }}"
    public_keys:
      - "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"
"""

RETURN = r"""
fingerprints:
  description: The comment of each of the user's keys, by its fingerprint.
  returned: success
  type: dict
  sample: {"SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s": ada@example.org}
"""

from typing import Any

from ..module_utils._ansible.maas_objects import SITE_OPTIONS, STATE_OPTION, manage
from ..module_utils._maas.objects.ssh_keys import SshKeys

ARGUMENT_SPEC: dict[str, Any] = {
    **SITE_OPTIONS,
    **STATE_OPTION,
    "public_keys": {"type": "list", "elements": "str", "required": True, "no_log": False},
}


def main() -> None:
    manage(SshKeys, "fingerprints", ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
