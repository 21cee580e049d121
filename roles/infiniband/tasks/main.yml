---
# Jobs depend on all of this, so every change here is disruptive.
- name: Set up the host's side of the fabric
  module_defaults:
    gpufleet.cluster.host_component:
      disruptive: true
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  block:
    # On EFA, AWS's installer brings the whole stack, and the hardware is AWS's to set up.
    - name: Set up the host's own cards
      when: _infiniband_profile.fabric.kind != 'efa'
      block:
        - name: Install the RDMA stack, and keep the kernel's adapter names
          gpufleet.cluster.host_component:
            name: RDMA stack
            repositories: "{{ _infiniband_stacks[infiniband_stack].repositories }}"
            packages: "{{ _infiniband_stacks[infiniband_stack].packages }}"
            replaces: "{{ _infiniband_stacks[infiniband_stack].replaces }}"
            refuse_secure_boot: >-
              {{ infiniband_stack == 'doca' and not node_secure_boot_key_enrolled | default(false) | bool }}
            files:
              - path: /etc/udev/rules.d/60-rdma-persistent-naming.rules
                content: "{{ lookup('ansible.builtin.file', 'rdma-naming.rules', rstrip=false) }}"
              - path: /usr/local/sbin/gpufleet-rebuild-nvidia
                content: "{{ lookup('ansible.builtin.file', 'rebuild-nvidia.sh', rstrip=false) }}"
                mode: "0755"
            commands: "{{ _infiniband_stacks[infiniband_stack].commands }}"
            reboot_if_exists: "{{ _infiniband_stacks[infiniband_stack].reboot_if_exists }}"
          register: _infiniband_stack

        - name: Reboot for the RDMA stack
          ansible.builtin.include_role:
            name: gpufleet.cluster.reboot
            apply:
              tags: infiniband
          when: _infiniband_stack.reboot_required

        - name: Bring the adapters to the profile
          ansible.builtin.include_tasks: adapters.yml
          when: _infiniband_updates_firmware | bool or infiniband_adapter_settings | length > 0

        - name: Give each rail its IPoIB address
          gpufleet.cluster.host_component:
            name: IPoIB
            files:
              - path: /usr/local/sbin/gpufleet-ipoib
                content: "{{ lookup('ansible.builtin.template', 'ipoib.sh.j2') }}"
                mode: "0755"
              - path: /etc/systemd/system/gpufleet-ipoib.service
                content: "{{ lookup('ansible.builtin.file', 'gpufleet-ipoib.service', rstrip=false) }}"
            boot_services: [gpufleet-ipoib]
          when: infiniband_ipoib_subnets | length > 0 and _infiniband_profile.fabric.kind != 'roce'

        # DMA-BUF needs nothing but the open kernel modules.
        - name: Load nvidia-peermem for GPUDirect
          gpufleet.cluster.host_component:
            name: GPUDirect
            files:
              - path: /etc/systemd/system/gpufleet-peermem.service
                content: "{{ lookup('ansible.builtin.file', 'gpufleet-peermem.service', rstrip=false) }}"
            boot_services: [gpufleet-peermem]
          when: infiniband_gpudirect == 'peermem'

        - name: Turn off PCIe ACS at every boot
          gpufleet.cluster.host_component:
            name: ACS off
            packages: [pciutils]
            files:
              - path: /usr/local/sbin/gpufleet-disable-acs
                content: "{{ lookup('ansible.builtin.file', 'disable-acs.sh', rstrip=false) }}"
                mode: "0755"
              - path: /etc/systemd/system/gpufleet-disable-acs.service
                content: "{{ lookup('ansible.builtin.file', 'gpufleet-disable-acs.service', rstrip=false) }}"
            boot_services: [gpufleet-disable-acs]
          when: infiniband_disable_acs | bool

    - name: Set up RoCE or EFA
      ansible.builtin.include_tasks: "{{ _infiniband_profile.fabric.kind }}.yml"
      when: _infiniband_sets_roce | bool or _infiniband_profile.fabric.kind == 'efa'

    - name: Set NCCL's defaults
      gpufleet.cluster.host_component:
        name: NCCL defaults
        files:
          - path: /etc/nccl.conf
            content: "{{ lookup('ansible.builtin.template', 'nccl.conf.j2') }}"
