---
- name: Keep the GPUs initialised, and restore their settings at boot
  gpufleet.cluster.host_component:
    name: persistence daemon
    files:
      - path: /etc/systemd/system/nvidia-persistenced.service.d/gpufleet.conf
        content: "{{ lookup('ansible.builtin.file', 'persistenced.conf', rstrip=false) }}"
      - path: /etc/systemd/system/gpufleet-gpu-settings.service
        content: "{{ lookup('ansible.builtin.file', 'gpufleet-gpu-settings.service', rstrip=false) }}"
    services: [nvidia-persistenced]
    boot_services: [gpufleet-gpu-settings]
    disruptive: true

# After a restart without a GPU reset, NCCL's NVLS fails until the next boot.
- name: Run Fabric Manager
  gpufleet.cluster.host_component:
    name: Fabric Manager
    services: [nvidia-fabricmanager]
    reboot_to_restart: true
    disruptive: true
  register: _gpu_driver_fabric_manager
  when: _gpu_driver_install.fabric_manager

# Docker looks for the toolkit only when it starts. With the wildcard, a host that has no Docker yet is no error.
- name: Give containers the GPUs
  gpufleet.cluster.host_component:
    name: container toolkit
    packages: "{{ _gpu_driver_toolkit_packages }}"
    commands:
      - systemctl try-restart docker.service*
    disruptive: true
  when: docker_enabled | default(true) | bool

- name: Run DCGM
  gpufleet.cluster.host_component:
    name: DCGM
    packages: "{{ _gpu_driver_dcgm_packages }}"
    replaces: [datacenter-gpu-manager]
    services: [nvidia-dcgm]
    disruptive: true

- name: Apply the GPU settings
  gpufleet.cluster.gpu_settings:
    persistence_mode: true
    ecc: "{{ omit if gpu_driver_ecc == 'keep' else gpu_driver_ecc }}"
    power_limit: "{{ omit if gpu_driver_power_limit == 'keep' else gpu_driver_power_limit | string }}"
    application_clocks: "{{ omit if gpu_driver_application_clocks == 'keep' else gpu_driver_application_clocks }}"
    require_driver: false
  register: _gpu_driver_settings

- name: Reboot for ECC or Fabric Manager
  ansible.builtin.include_role:
    name: gpufleet.cluster.reboot
    apply:
      tags: gpu_driver
  when: _gpu_driver_settings.reboot_required or _gpu_driver_fabric_manager.reboot_required | default(false)
