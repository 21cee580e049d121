# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: in_turn_for
short_description: Put the mirrors in the order in which one node tries them
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Each node starts with another mirror, always the same one. M(gpufleet.cluster.mirror_client) uses this order too.
positional: node
options:
  _input:
    description: The mirrors' names in the inventory, in any order.
    type: list
    elements: str
    required: true
  node:
    description: The node's name in the inventory.
    type: str
    required: true
"""

EXAMPLES = r"""
mirrors: "{{ groups.mirrors | gpufleet.cluster.in_turn_for(inventory_hostname) }}"
"""

RETURN = r"""
_value:
  description: The same names.
  type: list
  elements: str
"""

from collections.abc import Iterable
from typing import Any

from ..plugin_utils._mirrors import client


def in_turn_for(names: Iterable[str], node: str) -> list[str]:
    hosts = sorted(set(names))
    return client.in_turn_for(node, hosts) if hosts else []


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"in_turn_for": in_turn_for}
