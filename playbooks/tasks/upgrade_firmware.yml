---
- name: Update the BMC, the BIOS and the devices
  ansible.builtin.include_role:
    name: gpufleet.cluster.firmware
    rolespec_validate: false
  vars:
    firmware_hosts: "{{ _upgrade_started.hosts }}"

- name: Update the adapters and transceivers
  ansible.builtin.include_role:
    name: gpufleet.cluster.infiniband
    tasks_from: adapters
  vars:
    infiniband_adapter_settings: {}
  when: infiniband_firmware_images | default([]) | length > 0
