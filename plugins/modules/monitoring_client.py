#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: monitoring_client
short_description: Export a host's metrics, and send its journal to the head node
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - Each part is set up, or held back, on its own. One that is switched off later is left as it is.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  node_exporter:
    description: Whether to run the node exporter on port 9100, and a second one for supervised jobs on 9101.
    type: bool
    default: true
  dcgm_exporter:
    description: Whether to run NVIDIA's DCGM exporter on port 9400.
    type: bool
    default: false
  journal_server:
    description: The inventory's name of the host that collects the journals.
    type: str
  cluster_address:
    description:
      - The IP address on which the exporters listen.
      - By default the host's C(node_address) or C(ansible_host) if that is a private IP address, and otherwise all.
    type: str
"""

EXAMPLES = r"""
- name: Watch a GPU node
  gpufleet.cluster.monitoring_client:
    dcgm_exporter: true
    journal_server: head01
"""

RETURN = r"""
pending:
  description: The changes that were held back, each with its reason.
  returned: success
  type: list
  elements: str
"""
