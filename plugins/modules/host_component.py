#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_component
short_description: Set up one concern of a host, without hurting a running job
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Brings the repositories, packages, files and services of one concern, such as Docker, to the wanted state.
  - The change is made or held back as a whole. It is disruptive if O(disruptive) says so, and also if it would reload
    systemd while systemd manages a container on a GPU host, since that takes the container's GPUs away. So is
    installing a part of systemd on a GPU host, which may upgrade the rest.
  - If a package or a file changed, the commands run and the services restart. Unlike with a handler, that still
    happens when the run is killed halfway and started again.
  - It never upgrades a package that is installed, unless a version is given, and never removes one that O(replaces)
    does not name.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  name:
    description: What the change is called when it is pending. Unique on a host.
    type: str
    required: true
  repositories:
    description: Signed apt repositories. One that the host has in a file of its own is left to that file.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: Names its files under C(/etc/apt).
        type: str
        required: true
      url:
        description: Its address.
        type: str
        required: true
      key_url:
        description: The address of its signing key, binary or armoured.
        type: str
        required: true
      suite:
        description: What follows the address in the entry. The default is for a flat repository.
        type: str
        default: /
  packages:
    description: Packages, as V(name) or V(name=version).
    type: list
    elements: str
    default: []
  replaces:
    description: Packages that apt may remove to make room for O(packages).
    type: list
    elements: str
    default: []
  unless_program:
    description: Install no packages on a host that has this program, wherever it came from.
    type: str
  unless_installed:
    description: Do nothing at all on a host that has one of these packages.
    type: list
    elements: str
    default: []
  refuse_secure_boot:
    description: Fail rather than install O(packages) under Secure Boot. For those that build kernel modules.
    type: bool
    default: false
  requires:
    description: Packages that an earlier step installs. While one is missing, the component is pending.
    type: list
    elements: str
    default: []
  unwanted_services:
    description:
      - Units that O(packages) would start. They are masked before the install, unless the host has them already.
    type: list
    elements: str
    default: []
  programs:
    description: Programs that come in a release archive instead of a package. They are downloaded as apt would.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: Where it goes. The archive must hold one file of this name, in any directory.
        type: path
        required: true
      url:
        description: The address of a tar archive, compressed or not.
        type: str
        required: true
      checksum:
        description: The archive's, as V(sha256:DIGITS).
        type: str
        required: true
  owned_directories:
    description: Directories from which every file that O(files) does not list is removed. Subdirectories stay.
    type: list
    elements: path
    default: []
  files:
    description: Files, owned by root. They are written before the packages start their services.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: Where it goes. Missing directories are made.
        type: path
        required: true
      content:
        description: Its text.
        type: str
      secret_content:
        description: Its text, kept out of diffs and logs.
        type: str
      json:
        description: Keys to merge into a JSON file. Its other keys stay, and V(null) removes one.
        type: dict
      line:
        description: A line to add to a file that a package brings, if the file lacks it.
        type: str
      mode:
        description: Its permissions, in octal and in quotes.
        type: str
        default: "0644"
      group:
        description: Its group.
        type: str
  commands:
    description: Commands that put a change into effect. They run without a shell, and must be safe to repeat.
    type: list
    elements: str
    default: []
  services:
    description: Units that are enabled and running.
    type: list
    elements: str
    default: []
  reloadable_services:
    description: The same, but a change reloads them instead of restarting them, unless it is a change to a unit.
    type: list
    elements: str
    default: []
  boot_services:
    description: Units that are enabled and have not failed, but need not stay active.
    type: list
    elements: str
    default: []
  reboot_to_restart:
    description: Never start a service for a second time in one boot. Record the need for a reboot instead.
    type: bool
    default: false
  reboot_if_exists:
    description:
      - A path, which may have wildcards. If it exists, a change takes effect only after a reboot.
      - The need is recorded on the host for M(gpufleet.cluster.node_reboot).
    type: str
  disruptive:
    description: Whether changing this component could hurt a running job.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep time with chrony
  gpufleet.cluster.host_component:
    name: time
    packages: [chrony]
    replaces: [systemd-timesyncd]
    files:
      - path: /etc/chrony/sources.d/site.sources
        content: |
          server ntp.example.org iburst
    services: [chrony]

- name: Move Docker's data, once the node is idle
  gpufleet.cluster.host_component:
    name: Docker's data directory
    files:
      - path: /etc/docker/daemon.json
        json:
          data-root: /scratch/docker
    services: [docker]
    disruptive: true
    allow_disruption: true
"""

RETURN = r"""
pending:
  description: The change and the reason, if it was held back.
  returned: always
  type: list
  elements: str
  sample: ["Docker (busy: 8 GPU processes, python3)"]
reboot_required:
  description: Whether this or an earlier change waits for a reboot.
  returned: always
  type: bool
"""

from typing import Any

from ..module_utils._ansible.changes import DISRUPTION_OPTIONS, carry_out
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.unlogged import UnloggedModule
from ..module_utils._node.component.component import Component
from ..module_utils._node.component.converge import plan_component
from ..module_utils._node.component.drift import missing_requirements
from ..module_utils._node.reboot_reasons import reboot_reasons
from ..module_utils._node.system import System

_NAMES = {"type": "list", "elements": "str", "default": []}

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "repositories": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "name": {"type": "str", "required": True},
            "url": {"type": "str", "required": True},
            "key_url": {"type": "str", "required": True, "no_log": False},
            "suite": {"type": "str", "default": "/"},
        },
    },
    "packages": _NAMES,
    "replaces": _NAMES,
    "unless_program": {"type": "str"},
    "unless_installed": _NAMES,
    "refuse_secure_boot": {"type": "bool", "default": False},
    "requires": _NAMES,
    "unwanted_services": _NAMES,
    "programs": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "path": {"type": "path", "required": True},
            "url": {"type": "str", "required": True},
            "checksum": {"type": "str", "required": True},
        },
    },
    "owned_directories": {"type": "list", "elements": "path", "default": []},
    "files": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "path": {"type": "path", "required": True},
            "content": {"type": "str"},
            "secret_content": {"type": "str", "no_log": True},
            "json": {"type": "dict"},
            "line": {"type": "str"},
            "mode": {"type": "str", "default": "0644"},
            "group": {"type": "str"},
        },
        "required_one_of": [("content", "secret_content", "json", "line")],
        "mutually_exclusive": [("content", "secret_content", "json", "line")],
    },
    "commands": _NAMES,
    "services": _NAMES,
    "reloadable_services": _NAMES,
    "boot_services": _NAMES,
    "reboot_to_restart": {"type": "bool", "default": False},
    "reboot_if_exists": {"type": "str"},
    "disruptive": {"type": "bool", "default": False},
    **DISRUPTION_OPTIONS,
}


def main() -> None:
    module = UnloggedModule(ARGUMENT_SPEC, supports_check_mode=True)  # type: ignore[no-untyped-call]
    system = System()
    with failing_cleanly(module):
        component = Component.from_options(module.params)
        missing = missing_requirements(system, component)
        if missing:
            result = {"changed": False, "pending": [f"{component.name} (waits for {', '.join(missing)})"]}
        else:
            result = carry_out(module, system, plan_component(system, component))
        module.exit_json(**result, reboot_required=bool(reboot_reasons(system)))


if __name__ == "__main__":
    main()
