#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: monitoring_metrics
short_description: Hand metrics from the controller to the head node's Prometheus
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - They replace the earlier ones of the same name.
  - On a host without M(gpufleet.cluster.monitoring_server), nothing happens.
  - They are readings and no setting, so the task never reports a change.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  name:
    description: Names the file.
    type: str
    required: true
  content:
    description: The metrics, in Prometheus's text format.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Export the room's temperature
  gpufleet.cluster.monitoring_metrics:
    name: room
    content: room_temperature_celsius 21
  delegate_to: "{{ groups.head[0] }}"
"""

RETURN = r"""
exported:
  description: Whether they were written.
  returned: success
  type: bool
"""

import re
from pathlib import Path
from typing import Any

from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._ansible.unlogged import UnloggedModule
from ..module_utils._core.errors import FleetError
from ..module_utils._core.files import write_atomically
from ..module_utils._core.prometheus import FLEET_DIRECTORY

ARGUMENT_SPEC: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "content": {"type": "str", "required": True},
}


def main() -> None:
    module = UnloggedModule(ARGUMENT_SPEC, supports_check_mode=True)  # type: ignore[no-untyped-call]
    # Ansible would hand the content back as part of the result.
    name, content = module.params["name"], module.params.pop("content")
    with failing_cleanly(module):
        if not re.fullmatch(r"[\w-]+", name):
            raise FleetError(f"name must be a word, not {name!r}.")
        is_wanted = Path(FLEET_DIRECTORY).is_dir() and not module.check_mode
        if is_wanted:
            write_atomically(Path(FLEET_DIRECTORY, f"{name}.prom"), f"{content.rstrip()}\n".encode())
        module.exit_json(changed=False, exported=is_wanted)


if __name__ == "__main__":
    main()
