---
- name: Collect metrics and journals on the head node
  gpufleet.cluster.monitoring_server:
    hosts: "{{ query('ansible.builtin.inventory_hostnames', '~^(gpu_nodes|head|mirrors|ufm|opensm)$') }}"
    scrape_interval: "{{ observability_scrape_interval }}"
    retention: "{{ observability_retention }}"
    retention_size: "{{ observability_retention_size }}"
    listen_address: "{{ observability_listen_address }}"
    cluster_address: "{{ observability_cluster_address }}"
    alertmanager_config: "{{ observability_alertmanager_config }}"
    journals: "{{ observability_journals }}"
    journal_size: "{{ observability_journal_size }}"
    grafana_password: "{{ observability_grafana_password }}"
    grafana_address: "{{ observability_grafana_address }}"
    grafana_repository_url: "{{ observability_grafana_repository_url }}"
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  when: "'head' in group_names"

- name: Export the host's metrics, and send its journal
  gpufleet.cluster.monitoring_client:
    node_exporter: "{{ observability_node_exporter }}"
    dcgm_exporter: "{{ observability_dcgm_exporter }}"
    cluster_address: "{{ observability_cluster_address }}"
    journal_server: "{{ groups.head | default([]) | first | default('') if observability_journals | bool else '' }}"
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
