---
# The only task that writes daemon.json. The GPU runtime and the mirrors are set here, not by their own roles.
- name: Run Docker
  gpufleet.cluster.host_component:
    name: Docker
    packages: "{{ docker_packages or _docker_distribution_packages }}"
    unless_program: dockerd
    files:
      - path: /etc/docker/daemon.json
        json: "{{ _docker_base_options | combine(_docker_mirror_options, docker_daemon_options, recursive=true) }}"
    services: [docker]
    disruptive: true
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  register: _docker_setup
