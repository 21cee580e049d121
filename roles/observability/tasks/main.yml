---
- name: Set up monitoring
  module_defaults:
    gpufleet.cluster.host_component:
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  block:
    - name: Export the host's metrics
      gpufleet.cluster.host_component:
        name: node exporter
        packages: [prometheus-node-exporter]
        services: [prometheus-node-exporter]
      when: observability_node_exporter | bool

    # A package rather than a container, so that it does not depend on Docker and does not count as a GPU container.
    - name: Export the GPUs' metrics
      gpufleet.cluster.host_component:
        name: DCGM exporter
        requires: [datacenter-gpu-manager-4-core]
        packages: [datacenter-gpu-manager-exporter]
        services: [nvidia-dcgm-exporter]
      when: observability_dcgm_exporter | bool

    - name: Collect the metrics on the head node
      ansible.builtin.include_tasks: server.yml
      when: "'head' in group_names"
