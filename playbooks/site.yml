---
# Takes powered-off servers to a checked GPU cluster, and is safe to run on one that is training.
#
# Every play has all the hosts. Ansible ends the whole run when the last host of a play fails, so a play for the
# head node alone would let that one host stop the fleet.

- name: Get a running OS on every server
  hosts: &cluster ~^(gpu_nodes|head|mirrors|ufm|opensm)$
  gather_facts: false
  module_defaults:
    group/gpufleet.cluster.maas:
      url: "{{ maas_url | default(omit) }}"
      api_key: "{{ maas_api_key | default(omit) }}"
      ca_path: "{{ maas_ca_path | default(omit) }}"
      validate_certs: "{{ maas_validate_certs | default(omit) }}"
  tasks:
    - name: Check the inventory  # noqa: run-once[task]
      gpufleet.cluster.inventory_check:
        hosts: "{{ ansible_play_hosts }}"
      run_once: true
      register: _inventory
      tags: always

    - name: Get into the BMCs
      ansible.builtin.import_tasks: tasks/bmc_access.yml

    - name: See how things stand
      ansible.builtin.import_tasks: tasks/survey.yml
      tags: always

    # Where run_once is a condition, it lets one host skip the task for all when there is nothing to do.
    - name: Bring the servers up  # noqa: run-once[task]
      block:
        - name: Drop the servers whose BMC cannot be used
          ansible.builtin.fail:
            msg: "{{ _plan.failed_hosts[inventory_hostname] }}"
          run_once: "{{ not _plan.failed_bmc_hosts }}"
          when: inventory_hostname in _plan.failed_bmc_hosts
          tags: [bmc, firmware, bios]

        # No server needs this to be installed or to train, so a failure is only noted in the closing table.
        - name: Set the BMCs' clocks and time servers
          gpufleet.cluster.bmc_clock:
            hosts: "{{ _bmcs.hosts | list }}"
            ntp_servers: "{{ bmc_ntp_servers | default(os_ntp_servers | default([]) or omit) }}"
            pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
            timeout: "{{ bmc_timeout | default(omit) }}"
            wait_timeout: "{{ bmc_clock_timeout | default(omit) }}"
            poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
          run_once: true
          delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
          when: bmc_clock_enabled | default(true) | bool
          tags: bmc

        - name: Update the firmware
          ansible.builtin.import_role:
            name: gpufleet.cluster.firmware
            # Every host would check lists that name the whole fleet.
            rolespec_validate: false
          vars:
            firmware_hosts: "{{ _plan.bios_hosts }}"
            firmware_cold_hosts: "{{ _plan.cold_hosts }}"
            firmware_held_hosts: "{{ _plan.held_hosts }}"
          tags: firmware

        - name: Apply the BIOS settings
          ansible.builtin.import_role:
            name: gpufleet.cluster.bios
            rolespec_validate: false
          vars:
            # The firmware step has started these, and they have an OS.
            _booting: "{{ _firmware.powered_on_hosts | default([]) | intersect(_plan.power_on_hosts) }}"
            bios_hosts: "{{ _plan.bios_hosts | intersect(ansible_play_hosts) }}"
            bios_cold_hosts: "{{ _plan.cold_hosts | difference(_booting) }}"
            bios_held_hosts: "{{ dict(_booting | product(['still booting'])) | combine(_plan.held_hosts) }}"
          tags: bios

        - name: Install or start the servers that are not running
          ansible.builtin.include_role:
            name: gpufleet.cluster.os
            tasks_from: deploy
            rolespec_validate: false
            apply:
              tags: [os, deploy]
          vars:
            os_plan: "{{ _plan }}"
          when: _plan.absent_hosts | length > 0 or _plan.failed_hosts | length > 0
          tags: [os, deploy]

        # Where the tags leave out the step above. The next play would only say that they do not answer.
        - name: Drop the servers that cannot be started
          ansible.builtin.fail:
            msg: "{{ _plan.failed_hosts[inventory_hostname] }}"
          run_once: "{{ not _plan.failed_hosts }}"
          when: inventory_hostname in _plan.failed_hosts and inventory_hostname not in _plan.running_hosts
          tags: always
      always:
        - name: Explain the servers that did not come up
          ansible.builtin.include_tasks:
            file: tasks/triage.yml
            apply:
              tags: always
          run_once: true
          when: _plan.triage_hosts | length > 0
          # With the tags of the stages above, --skip-tags for any one of them would skip it too.
          tags: always

- name: Configure and check every server
  hosts: *cluster
  gather_facts: false
  become: true
  # The modules keep their own deadlines. This is for a host that hangs before one starts, as on a dead NFS home.
  timeout: "{{ gpufleet_task_timeout | default(5400) }}"
  vars:
    _is_gpu_node: "{{ 'gpu_nodes' in group_names }}"
  tasks:
    - name: Leave out the servers that check mode or the tags kept from starting
      ansible.builtin.meta: end_host
      when: inventory_hostname in _plan.absent_hosts and (ansible_check_mode or _os_arrival is not defined)
      tags: always

    # The hardware facts are left out: gathering them can hang on a sick host.
    - name: Learn which system this is
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", distribution, platform]
      timeout: 120
      tags: always

    # Before any node installs a package.
    - name: Set up the package cache
      ansible.builtin.include_role:
        name: gpufleet.cluster.package_cache
        rolespec_validate: false
        apply:
          tags: package_cache
      when: "'mirrors' in group_names and package_cache_enabled | default(false) | bool"
      tags: package_cache

    - name: Use the mirrors  # noqa: run-once[task]
      gpufleet.cluster.mirror_client:
        mirrors: "{{ groups.mirrors }}"
      run_once: "{{ not groups.mirrors | default([]) }}"
      when: groups.mirrors | default([]) | length > 0
      tags: [os, mirror_client]

    - name: Configure the OS
      ansible.builtin.import_role:
        name: gpufleet.cluster.os
      when: os_enabled | bool
      tags: os

    - name: Set up Docker
      ansible.builtin.import_role:
        name: gpufleet.cluster.docker
      when: _is_gpu_node and docker_enabled | bool
      tags: [os, docker]

    # No port of a GPU node becomes active until a subnet manager runs.
    - name: Set up the subnet manager
      ansible.builtin.include_role:
        name: gpufleet.cluster.infiniband
        tasks_from: manager
        apply:
          tags: [infiniband, subnet_manager]
      when: "'ufm' in group_names or 'opensm' in group_names"
      tags: [infiniband, subnet_manager]

    - name: Set up InfiniBand
      ansible.builtin.import_role:
        name: gpufleet.cluster.infiniband
      when: _is_gpu_node and infiniband_enabled | bool
      tags: infiniband

    - name: Set up the GPUs
      ansible.builtin.import_role:
        name: gpufleet.cluster.gpu_driver
      when: _is_gpu_node and gpu_driver_enabled | bool
      tags: gpu_driver

    - name: Set up monitoring
      ansible.builtin.import_role:
        name: gpufleet.cluster.observability
        # Its modules check the same, at no cost of a task for each host.
        rolespec_validate: false
      when: observability_enabled | bool
      tags: observability

    - name: Set up the mirrors
      ansible.builtin.include_tasks: tasks/mirrors.yml
      when: "'mirrors' in group_names"
      tags: [registry_mirror, file_mirror]

    # After the fabric, over which it may be reached.
    - name: Mount shared storage
      ansible.builtin.include_role:
        name: gpufleet.cluster.shared_storage
        rolespec_validate: false
        apply:
          tags: shared_storage
      when: shared_storage_mounts | default([]) | length > 0
      tags: shared_storage

    - name: Keep checking the GPU nodes
      ansible.builtin.import_role:
        name: gpufleet.cluster.health
      when: _is_gpu_node and health_enabled | bool
      tags: health

    - name: Check the servers at the gate
      ansible.builtin.import_tasks: tasks/gate.yml
      tags: gate

    # The last stage that can keep a host out. It needs the check above, and what follows opens the host to jobs.
    - name: Prove the new GPU nodes under load  # noqa: run-once[task]
      ansible.builtin.include_tasks:
        file: tasks/site_accept.yml
        apply:
          tags: accept
      run_once: "{{ not _plan.accept_hosts }}"
      when: inventory_hostname in _plan.accept_hosts and not ansible_check_mode
      tags: accept

    - name: Put the server in service
      gpufleet.cluster.node_state:
        in_service: true
      when: inventory_hostname not in _plan.accept_hosts or inventory_hostname in _accepted.hosts | default([])
      tags: gate

    # After the gate, so that no job reaches a node that has not passed it.
    - name: Set up Slurm
      ansible.builtin.include_role:
        name: gpufleet.cluster.slurm
        # Its modules check the same, at no cost of a task for each host.
        rolespec_validate: false
        apply:
          tags: slurm
      when: gpufleet_scheduler | default('none') == 'slurm'
      tags: slurm

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_site
      tags: always
