---
- name: Run Alertmanager
  gpufleet.cluster.host_component:
    name: Alertmanager
    packages: [prometheus-alertmanager]
    files:
      - path: /etc/default/prometheus-alertmanager
        content: "{{ lookup('ansible.builtin.template', 'alertmanager.env.j2') }}"
      # Receivers hold webhook addresses and passwords.
      - path: /etc/prometheus/alertmanager.yml
        secret_content: "{{ observability_alertmanager_config | to_nice_yaml(indent=2) }}"
        mode: "0640"
        group: prometheus
    commands:
      - amtool check-config /etc/prometheus/alertmanager.yml
    services: [prometheus-alertmanager]

# Prometheus watches this file, so a new host needs no restart.
- name: List the hosts for Prometheus
  gpufleet.cluster.host_component:
    name: Prometheus's targets
    files:
      - path: /etc/prometheus/gpufleet-targets.yml
        content: "{{ lookup('ansible.builtin.template', 'targets.yml.j2') }}"

- name: Run Prometheus
  gpufleet.cluster.host_component:
    name: Prometheus
    packages: [prometheus]
    files:
      - path: /etc/default/prometheus
        content: "{{ lookup('ansible.builtin.template', 'prometheus.env.j2') }}"
      - path: /etc/prometheus/prometheus.yml
        content: "{{ lookup('ansible.builtin.template', 'prometheus.yml.j2') }}"
      - path: /etc/prometheus/rules/gpufleet.yml
        content: "{{ lookup('ansible.builtin.file', 'rules.yml', rstrip=false) }}"
    commands:
      - promtool check config /etc/prometheus/prometheus.yml
    services: [prometheus]
