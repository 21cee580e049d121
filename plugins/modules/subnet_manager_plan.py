#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: subnet_manager_plan
short_description: Work out a subnet manager's port and the roots of its fat tree
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Discovers the fabric from this host, which needs infiniband-diags but no running manager. It changes nothing.
  - Unless O(roots) are given, they are the top tier. Those in O(root_file) are never dropped, and a discovery that is
    partial or degraded adds none.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  adapter:
    description: The adapter that the manager uses. It is needed if more than one has an InfiniBand link.
    type: str
  peers:
    description:
      - The hosts whose manager this one may stand by for. An adapter's description must begin with such a name.
      - Without it, any master will do.
    type: list
    elements: str
  roots:
    description: The GUIDs of the root switches, in quotes.
    type: list
    elements: raw
    default: []
  root_file:
    description: The manager's C(root_guid_file).
    type: path
    required: true
  io_file:
    description: The manager's C(io_guid_file), for the ports that fat-tree routing must not take for compute nodes.
    type: path
  log:
    description: The manager's log.
    type: path
    required: true
  timeout:
    description: Seconds for one run of a tool.
    type: float
    default: 300
"""

EXAMPLES = r"""
- name: Find the roots
  gpufleet.cluster.subnet_manager_plan:
    root_file: /etc/opensm/root_guid.conf
    log: /var/log/opensm.log
  register: plan
"""

RETURN = r"""
adapter:
  description: The adapter that the manager uses.
  returned: success
  type: str
port_guid:
  description: The GUID of its port.
  returned: success
  type: str
process:
  description: The id of the manager's process on this host, if one runs.
  returned: success
  type: int
master:
  description: The port GUID of the fabric's master, if it has one.
  returned: success
  type: str
rival:
  description: The master's name, if it is none of O(peers) and C(opensm.service) is not running. Do not start it then.
  returned: success
  type: str
start_disturbs:
  description: Whether the fabric has or has had a manager, so that starting one could disturb jobs.
  returned: success
  type: bool
roots:
  description: The GUIDs of the root switches.
  returned: success
  type: list
  elements: str
files:
  description: The C(path) and C(content) of the two files, for M(gpufleet.cluster.host_component).
  returned: success
  type: list
  elements: dict
files_disturb:
  description: Whether this host's manager is the master, and a change to the files would do more than add to its roots.
  returned: success
  type: bool
log_size:
  description: The length of the log, for M(gpufleet.cluster.subnet_manager_wait).
  returned: success
  type: int
pending:
  description: Why the manager may not start, or the roots could not be found or brought up to date.
  returned: success
  type: list
  elements: str
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._fabric.connection import DIAGS, Connection
from ..module_utils._fabric.manager.guid_files import GuidFile
from ..module_utils._fabric.manager.plan import plan_files
from ..module_utils._fabric.manager.surroundings import (
    discover_without_manager,
    find_master,
    find_port,
    name_if_stranger,
)
from ..module_utils._fabric.manager_log import log_size
from ..module_utils._node.processes import processes_of
from ..module_utils._node.system import System
from ..module_utils._node.systemd import read_units

ARGUMENT_SPEC: dict[str, Any] = {
    "adapter": {"type": "str"},
    "peers": {"type": "list", "elements": "str"},
    "roots": {"type": "list", "elements": "raw", "default": []},
    "root_file": {"type": "path", "required": True},
    "io_file": {"type": "path"},
    "log": {"type": "path", "required": True},
    "timeout": {"type": "float", "default": 300},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    with failing_cleanly(module):
        module.exit_json(changed=False, **_plan(module, module.params))


def _plan(module: AnsibleModule, options: Mapping[str, Any]) -> dict[str, Any]:
    connection = Connection(DIAGS, options["timeout"], adapter=options["adapter"] or None)
    port = find_port(connection)
    connection = replace(connection, adapter=port.adapter)
    master, process = find_master(connection), min(processes_of(System(), "opensm"), default=None)
    io_file = GuidFile(options["io_file"]) if options["io_file"] else None
    fabric = discover_without_manager(connection)
    files = plan_files(fabric, options["roots"], GuidFile(options["root_file"]), io_file)
    if port.guid in files.service_ports:
        module.warn(f"{port.adapter} is not cabled to a leaf, so fat-tree routing gives it no way to some switches.")

    rival = None
    if master and options["peers"] is not None and not read_units(System(), ["opensm"])["opensm"].running:
        rival = name_if_stranger(fabric, master, options["peers"])
    # A manager that runs and gives no answer may be the master.
    is_master = master == port.guid if master else process is not None
    return {
        "adapter": port.adapter,
        "port_guid": port.guid,
        "process": process,
        "master": master,
        "rival": rival,
        "start_disturbs": bool(master or process or port.is_active),
        "roots": sorted(files.roots.guids),
        "files": [{"path": path, "content": content} for path, content in files.contents.items()],
        "files_disturb": is_master and not files.only_grow,
        "log_size": log_size(Path(options["log"])),
        "pending": _pending(rival, files.roots.doubt),
    }


def _pending(rival: str | None, doubt: str | None) -> list[str]:
    if rival:
        return [f"OpenSM ({rival} is the master, and is not known to be in the group opensm. Turn its manager off.)"]
    return [f"fat-tree roots ({doubt}. Mend the fabric, or set infiniband_manager_roots.)"] if doubt else []


if __name__ == "__main__":
    main()
