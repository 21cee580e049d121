---
_os_is_gpu_node: "{{ 'gpu_nodes' in group_names }}"

_os_other_time_daemons: [systemd-timesyncd, ntp, ntpsec, openntpd]

_os_base_sysctls:
  # It moves pages under running jobs, which pin their memory themselves.
  kernel.numa_balancing: 0
  # Every rank connects to rank 0 at once when a job starts.
  net.core.somaxconn: 65535
  net.ipv4.tcp_max_syn_backlog: 65535
  # The default neighbour table holds 1,024 addresses, and each node has one for every rail.
  net.ipv4.neigh.default.gc_thresh1: 16384
  net.ipv4.neigh.default.gc_thresh2: 49152
  net.ipv4.neigh.default.gc_thresh3: 65536
  vm.max_map_count: 1048576

_os_scratch_packages:
  mdraid: [mdadm, e2fsprogs]
  zfs: >-
    {{ ['zfsutils-linux']
       + (['zfs-dkms', 'linux-headers-' ~ ansible_facts.kernel] if ansible_facts.distribution == 'Debian' else []) }}
