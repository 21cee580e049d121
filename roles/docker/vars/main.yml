---
# Debian 13 moved the client into a package of its own.
_docker_distribution_packages: >-
  {{ ['docker.io', 'docker-cli']
     if ansible_facts.distribution == 'Debian' and ansible_facts.distribution_major_version | int >= 13
     else ['docker.io'] }}

_docker_mirror_hosts: "{{ groups.mirrors | default([]) | sort }}"
_docker_mirror_port: "{{ hostvars[_docker_mirror_hosts[0]].registry_mirror_port | default(5000) }}"
# Docker takes the first that answers, so each node gets an order of its own.
_docker_inventory_mirrors: >-
  {{ _docker_mirror_hosts | gpufleet.cluster.in_turn_for(inventory_hostname) | map('extract', hostvars)
     | map('gpufleet.cluster.endpoint', _docker_mirror_port) | map('regex_replace', '^', 'https://') | list
     if _docker_mirror_hosts else [] }}

_docker_base_options:
  # Under systemd's cgroups, any `systemctl daemon-reload` takes the GPUs from running containers.
  exec-opts: [native.cgroupdriver=cgroupfs]
  live-restore: true
  runtimes:
    nvidia:
      path: nvidia-container-runtime
  default-ulimits:
    memlock: {Name: memlock, Soft: -1, Hard: -1}

# Without mirrors of ours, a host keeps any that it has.
_docker_mirror_options: "{{ {'registry-mirrors': docker_registry_mirrors} if docker_registry_mirrors else {} }}"
