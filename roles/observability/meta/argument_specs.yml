---
argument_specs:
  main:
    short_description: Watch the cluster, with metrics, alerts, dashboards and journals
    description:
      - The node exporter on every host, the DCGM exporter on GPU nodes, and Prometheus, Alertmanager, Grafana and the collector
        of journals on C(head).
      - The role owns those servers' configuration. More rules can go in C(/etc/prometheus/rules).
    options:
      observability_enabled:
        description: Whether C(site.yml) runs this role on the host, and Prometheus scrapes it.
        type: bool
        default: true
      observability_node_exporter:
        description: Whether to install the node exporter. Say no if the host has its own on port 9100, which is then scraped.
          Its jobs are then not watched.
        type: bool
        default: true
      observability_dcgm_exporter:
        description: Whether the host runs the DCGM exporter. By default, where the C(gpu_driver) role runs.
        type: bool
      observability_cluster_address:
        description: >-
          The IP address on which the exporters and the collector of journals listen. By default C(node_address) or
          C(ansible_host) if that is a private IP address, and otherwise all.
        type: str
        default: ""
      observability_scrape_interval:
        description: How often Prometheus scrapes.
        type: str
        default: 30s
      observability_retention:
        description: How long it keeps what it scraped.
        type: str
        default: 30d
      observability_retention_size:
        description: How much it keeps at most.
        type: str
        default: 100G
      observability_listen_address:
        description: The IP address on which Prometheus and Alertmanager listen. Neither asks for a password.
        type: str
        default: 127.0.0.1
      observability_alertmanager_config:
        description: Merged over a configuration that sends everything to the receiver C(on_call), which tells nobody.
        type: dict
        default: {}
      observability_journals:
        description: Whether the hosts send their journals to the first host of C(head).
        type: bool
        default: true
      observability_journal_size:
        description: How much of each host's journal is kept there.
        type: str
        default: 64M
      observability_grafana_password:
        description: With one, Grafana is installed. It becomes the password of C(admin) at Grafana's first start.
        type: str
        default: ""
      observability_grafana_address:
        description: The IP address on which Grafana listens. By default, that of Prometheus.
        type: str
        default: ""
      observability_grafana_repository_url:
        description: Grafana's apt repository, with its key in C(gpg.key).
        type: str
        default: https://apt.grafana.com
