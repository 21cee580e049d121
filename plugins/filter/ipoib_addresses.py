# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: ipoib_addresses
short_description: Give a host one address in each of several subnets
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - The address follows from the host alone, so adding a host never renumbers another. Needs netaddr.
positional: host_number
options:
  _input:
    description: The subnets, one for each rail.
    type: list
    elements: str
    required: true
  host_number:
    description: The host's number in each subnet, or an IP address whose last bits are that number.
    type: raw
    required: true
"""

EXAMPLES = r"""
# 10.100.1.23/16 and 10.101.1.23/16
addresses: "{{ ['10.100.0.0/16', '10.101.0.0/16'] | gpufleet.cluster.ipoib_addresses('10.0.1.23') }}"
"""

RETURN = r"""
_value:
  description: The addresses, with their prefix lengths.
  type: list
  elements: str
"""

from typing import Any

from ..plugin_utils._bringup.ipoib import ipoib_addresses


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"ipoib_addresses": ipoib_addresses}
