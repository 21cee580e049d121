---
- name: Add NVIDIA's repositories
  gpufleet.cluster.host_component:
    name: NVIDIA's repositories
    repositories: "{{ _gpu_driver_repositories }}"
    # Until the driver is pinned, these would let a routine `apt upgrade` replace it.
    disruptive: true

- name: Install the driver and Fabric Manager at one version
  gpufleet.cluster.gpu_driver_packages:
    version: "{{ gpu_driver_version }}"
    source: "{{ gpu_driver_source }}"
    open_modules: "{{ gpu_driver_open_modules }}"
    fabric_manager: "{{ omit if gpu_driver_fabric_manager == 'auto' else gpu_driver_fabric_manager }}"
    refuse_secure_boot: "{{ not node_secure_boot_key_enrolled | default(false) | bool }}"
  register: _gpu_driver_install

- name: Keep nouveau from loading
  gpufleet.cluster.host_component:
    name: nouveau off
    files:
      - path: /etc/modprobe.d/gpufleet-no-nouveau.conf
        content: "{{ lookup('ansible.builtin.file', 'no-nouveau.conf', rstrip=false) }}"
    commands:
      - update-initramfs -u -k all

- name: Reboot for the driver
  ansible.builtin.include_role:
    name: gpufleet.cluster.reboot
    apply:
      tags: gpu_driver
  when: _gpu_driver_install.reboot_required
