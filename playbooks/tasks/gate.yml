---
- name: Check the node's health
  gpufleet.cluster.node_health:
    profile: "{{ node_profile | default(none) | gpufleet.cluster.profile(gpufleet_profiles | default({})) }}"
    skip_checks: "{{ gate_skip_checks | default([]) }}"
    require_docker: "{{ docker_enabled | bool and _docker_setup.pending | default([]) | length == 0 }}"
    fail_on: [faulty, unknown]
  timeout: 300
  when: "'gpu_nodes' in group_names"

- name: Put the server in service
  gpufleet.cluster.node_state:
    in_service: true
