---
argument_specs:
  main:
    short_description: Export and collect the cluster's metrics
    description:
      - The node exporter on every host, the DCGM exporter on GPU nodes, and Prometheus and Alertmanager on C(head).
      - The role owns those two servers' configuration. More rules can go in C(/etc/prometheus/rules).
    options:
      observability_enabled:
        description: Whether C(site.yml) runs this role on the host, and Prometheus scrapes it.
        type: bool
        default: true
      observability_node_exporter:
        description: Whether to install the node exporter. Say no if the host has its own on port 9100, which is then scraped.
        type: bool
        default: true
      observability_dcgm_exporter:
        description: Whether the host runs the DCGM exporter. By default, where the C(gpu_driver) role runs.
        type: bool
      observability_scrape_interval:
        description: How often Prometheus scrapes.
        type: str
        default: 30s
      observability_retention:
        description: How long it keeps what it scraped.
        type: str
        default: 30d
      observability_listen_address:
        description: The IPv4 address on which Prometheus and Alertmanager listen. Neither asks for a password.
        type: str
        default: 127.0.0.1
      observability_alertmanager_config:
        description: Alertmanager's whole configuration. The default tells nobody.
        type: dict
