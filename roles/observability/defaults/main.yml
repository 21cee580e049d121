---
observability_enabled: true
observability_node_exporter: true
observability_dcgm_exporter: "{{ 'gpu_nodes' in group_names and gpu_driver_enabled | default(true) | bool }}"
observability_scrape_interval: 30s
observability_retention: 30d
observability_listen_address: 127.0.0.1
observability_alertmanager_config:
  route:
    receiver: nobody
    group_by: [alertname, rack]
  receivers:
    - name: nobody
