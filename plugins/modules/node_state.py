#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_state
short_description: Record whether a host is in service
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - On a host that is in service, disruptive changes are held back until the operator allows them.
  - The record is C(/var/lib/gpufleet/state.json) on the host. A host that has none counts as in service, unless it has
    NVIDIA GPUs and no driver for them.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
options:
  in_service:
    description: Whether the host is in service.
    type: bool
    required: true
"""

EXAMPLES = r"""
- name: Let the next site.yml treat this node as new, and reboot it if it is idle
  gpufleet.cluster.node_state:
    in_service: false
"""

RETURN = r"""
in_service:
  description: What is now recorded.
  returned: always
  type: bool
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.changes import exit_with_change
from ..module_utils._ansible.errors import failing_cleanly
from ..module_utils._node.service_state import plan_state
from ..module_utils._node.system import System

ARGUMENT_SPEC: dict[str, Any] = {"in_service": {"type": "bool", "required": True}}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    system = System()
    in_service = module.params["in_service"]
    with failing_cleanly(module):
        exit_with_change(module, system, plan_state(system, in_service), in_service=in_service)


if __name__ == "__main__":
    main()
