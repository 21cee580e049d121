---
observability_enabled: true
observability_node_exporter: true
observability_dcgm_exporter: "{{ 'gpu_nodes' in group_names and gpu_driver_enabled | default(true) | bool }}"
observability_cluster_address: ""

observability_scrape_interval: 30s
observability_retention: 30d
observability_retention_size: 100G
observability_listen_address: 127.0.0.1
observability_alertmanager_config: {}

observability_journals: true
observability_journal_size: 64M

observability_grafana_password: ""
observability_grafana_address: ""
observability_grafana_repository_url: https://apt.grafana.com
