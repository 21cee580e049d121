---
# Debian 13 moved the client into a package of its own.
_docker_distribution_packages: >-
  {{ ['docker.io', 'docker-cli']
     if ansible_facts.distribution == 'Debian' and ansible_facts.distribution_major_version | int >= 13
     else ['docker.io'] }}

_docker_inventory_mirrors: >-
  {{ groups.mirrors | default([]) | map('extract', hostvars)
     | map('gpufleet.cluster.endpoint', registry_mirror_port | default(5000))
     | map('regex_replace', '^', 'http://') | list }}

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
