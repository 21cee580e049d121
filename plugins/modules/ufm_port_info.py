#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ufm_port_info
short_description: List UFM's ports, with their state and their peers
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - UFM may drop a host's port from its list while that is down. RV(not_listed) has those of O(ports).
  - The task fails if UFM answers without data, as it does while it starts.
extends_documentation_fragment:
  - gpufleet.cluster.attributes.read_only
  - gpufleet.cluster.fabric.ufm
  - gpufleet.cluster.ufm_listing
options:
  ports:
    description: Only these ports, by UFM's names for them, such as V(0002c903007b78b0_17). Put them in quotes.
    type: list
    elements: str
  states:
    description:
      - Only ports in one of these states.
      - V(inactive) has a link that the subnet manager has not brought up. V(down) has none, like every empty cage.
        V(disabled) was turned off. V(isolated) is either end of a link that UFM lists as unhealthy.
    type: list
    elements: str
    choices: [active, inactive, isolated, down, disabled]
"""

EXAMPLES = r"""
- name: List the ports that carry nothing although they have a cable
  gpufleet.cluster.ufm_port_info:
    url: "{{ ufm_url }}"
    token: "{{ ufm_token }}"
    states: [isolated, inactive]
  delegate_to: localhost
  run_once: true
  register: idle

- name: Read one rack's switch ports
  gpufleet.cluster.ufm_port_info:
    url: "{{ ufm_url }}"
    token: "{{ ufm_token }}"
    systems: ["a12-*"]
  delegate_to: localhost
  run_once: true
  register: rack
"""

RETURN = r"""
ports:
  description: The worst first, then by system and number. What UFM does not know is null.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: UFM's name for the port.
      type: str
    guid:
      description: The port's GUID, as partitions take it. A switch chip's ports share one.
      type: str
    number:
      description: Its number on the chip or adapter.
      type: int
    label:
      description: Its label, such as V(1/17/1) or V(HCA-2/1).
      type: str
    description:
      description: Such as V(gpu007 mlx5_3).
      type: str
    system:
      description: The name of its switch or host.
      type: str
    system_guid:
      description: That system's GUID.
      type: str
    state:
      description: One of the choices of O(states).
      type: str
    isolated_for:
      description: Why UFM lists it as unhealthy, such as V(FLAPPING). Without V(MANUAL), the port may still be active.
      type: list
      elements: str
    severity:
      description: V(info), V(warning), V(minor) or V(critical).
      type: str
    lid:
      description: Its LID, or its switch's.
      type: int
    width:
      description: The link's lanes.
      type: int
    speed:
      description: Such as V(NDR).
      type: str
    peer:
      description: UFM's name for the port at the far end.
      type: str
    peer_system:
      description: The name of that port's system.
      type: str
    peer_label:
      description: That port's label.
      type: str
not_listed:
  description: Those of O(ports) that UFM does not list.
  returned: success
  type: list
  elements: str
matched:
  description: How many ports passed the filters.
  returned: success
  type: int
omitted:
  description: How many of those O(limit) has left out.
  returned: success
  type: int
omitted_by_severity:
  description: The same, for each severity.
  returned: success
  type: dict
  sample: {info: 412, warning: 3}
"""

from ..module_utils._ansible.fabric import serve
from ..module_utils._fabric.ufm.client import UfmClient
from ..module_utils._fabric.ufm.listing import list_ports


def main() -> None:
    serve(lambda request: list_ports(UfmClient(request.connection), request.arguments))


if __name__ == "__main__":
    main()
