---
_infiniband_profile: "{{ node_profile | default(none) | gpufleet.cluster.profile(gpufleet_profiles | default({})) }}"

_infiniband_system: >-
  {{ 'ubuntu' ~ ansible_facts.distribution_version if ansible_facts.distribution == 'Ubuntu'
     else 'debian' ~ ansible_facts.distribution_major_version }}
_infiniband_doca_system: "{{ infiniband_doca_distribution or _infiniband_system | replace('debian12', 'debian12.5') }}"
_infiniband_doca_architecture: "{{ 'arm64-sbsa' if ansible_facts.architecture == 'aarch64' else 'x86_64' }}"
_infiniband_doca_repository: >-
  {{ [infiniband_doca_url, infiniband_doca_version, _infiniband_doca_system, _infiniband_doca_architecture]
     | join('/') }}

_infiniband_fabric: >-
  {{ _infiniband_profile.fabric
     | combine({'adapters': infiniband_adapters, 'adapter_settings': infiniband_adapter_settings}) }}
_infiniband_sets_roce: "{{ _infiniband_profile.fabric.kind == 'roce' and infiniband_roce_enabled | bool }}"
_infiniband_nccl_defaults: >-
  {{ _infiniband_fabric | gpufleet.cluster.nccl_defaults(infiniband_nccl_settings, _infiniband_sets_roce | bool) }}

_infiniband_inbox_packages: [rdma-core, ibverbs-providers, ibverbs-utils, infiniband-diags]

_infiniband_stacks:
  inbox:
    repositories: []
    packages: "{{ _infiniband_inbox_packages }}"
    replaces: []
    commands: []
    # An adapter that udev has renamed gets its name back only at a boot.
    reboot_if_exists: /sys/class/infiniband/[ir][bo]*
  doca:
    repositories:
      - name: doca
        url: "{{ _infiniband_doca_repository }}"
        key_url: "{{ _infiniband_doca_repository }}/GPG-KEY-Mellanox.pub"
        suite: ./
    packages: "{{ ['linux-headers-' ~ ansible_facts.kernel] + infiniband_doca_packages }}"
    replaces: "{{ _infiniband_inbox_packages }}"
    commands:
      - systemctl enable openibd
      - /usr/local/sbin/gpufleet-rebuild-nvidia
    # The kernel's own driver has the adapters.
    reboot_if_exists: /sys/class/infiniband/*

# A repair sets the flag. Emptying the images would not do, since extra variables overrule that.
_infiniband_updates_firmware: >-
  {{ infiniband_firmware_images | length > 0 and not _infiniband_leaves_firmware | default(false) }}
_infiniband_has_tools: "{{ not (_infiniband_tools.pending or ansible_check_mode and _infiniband_tools is changed) }}"
# Negative for the two hosts that go first, or the one if that is the size of a batch.
_infiniband_firmware_place: >-
  {{ _infiniband_firmware_queue.index(inventory_hostname) - [2, infiniband_firmware_batch_size | int] | min }}

_infiniband_managers:
  opensm:
    root_file: /etc/opensm/root_guid.conf
    io_file: /etc/opensm/io_guid.conf
    log: /var/log/opensm.log
    peers: >-
      {{ _infiniband_opensm_hosts + _infiniband_opensm_hosts | map('extract', hostvars)
         | map(attribute='ansible_facts.hostname', default='') | list }}
  ufm:
    root_file: /opt/ufm/files/conf/opensm/root_guid.conf
    log: /opt/ufm/files/log/opensm.log
_infiniband_opensm_hosts: "{{ groups.opensm | default(ansible_play_hosts_all) }}"
_infiniband_opensm_place: "{{ groups.opensm.index(inventory_hostname) if 'opensm' in group_names else 0 }}"
# Debian 13 moved the client into a package of its own.
_infiniband_ufm_docker_packages: >-
  {{ ['docker.io', 'docker-cli']
     if ansible_facts.distribution == 'Debian' and ansible_facts.distribution_major_version | int >= 13
     else ['docker.io'] }}
