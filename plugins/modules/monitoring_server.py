#!/usr/bin/python
# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: monitoring_server
short_description: Run Prometheus, Alertmanager, Grafana and the collector of journals
version_added: 0.1.0
author: The gpufleet.cluster maintainers
description:
  - It owns their configuration. More rules can go in C(/etc/prometheus/rules).
  - The targets, and their racks, come from the inventory.
extends_documentation_fragment:
  - gpufleet.cluster.attributes
  - gpufleet.cluster.disruption
options:
  hosts:
    description: The inventory's names of the hosts to watch, unless their C(observability_enabled) is false.
    type: list
    elements: str
    required: true
  scrape_interval:
    description: How often Prometheus scrapes.
    type: str
    default: 30s
  retention:
    description: How long it keeps what it scraped.
    type: str
    default: 30d
  retention_size:
    description: How much it keeps at most.
    type: str
    default: 100G
  listen_address:
    description: The IP address on which Prometheus and Alertmanager listen. Neither asks for a password.
    type: str
    default: 127.0.0.1
  cluster_address:
    description: The one on which journals are received. The default is as for M(gpufleet.cluster.monitoring_client).
    type: str
  alertmanager_config:
    description: Merged over a configuration that sends everything to the receiver C(on_call), which tells nobody.
    type: raw
  journals:
    description: Whether to collect the hosts' journals.
    type: bool
    default: true
  journal_size:
    description: How much is kept for each host.
    type: str
    default: 64M
  grafana_password:
    description: With one, Grafana is installed. It becomes the password of C(admin) at Grafana's first start.
    type: str
  grafana_address:
    description: The IP address on which Grafana listens. The default is O(listen_address).
    type: str
  grafana_repository_url:
    description: Grafana's apt repository, with its key in C(gpg.key).
    type: str
    default: https://apt.grafana.com
"""

EXAMPLES = r"""
- name: Watch the GPU nodes, and tell Slack
  gpufleet.cluster.monitoring_server:
    hosts: "{{ groups.gpu_nodes }}"
    alertmanager_config:
      receivers:
        - name: on_call
          slack_configs:
            - api_url: "{{ vault_slack_webhook }}"
"""

RETURN = r"""
pending:
  description: The changes that were held back, each with its reason.
  returned: success
  type: list
  elements: str
"""
