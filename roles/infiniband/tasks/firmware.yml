---
- name: Burn the adapters and transceivers
  gpufleet.cluster.hca_firmware:
  register: _infiniband_firmware

- name: Load the new firmware
  when: _infiniband_firmware.reboot_required
  block:
    - name: Reboot for the adapters' firmware
      ansible.builtin.include_role:
        name: gpufleet.cluster.reboot
        apply:
          tags: infiniband

    - name: Prove that the adapters run it
      gpufleet.cluster.hca_firmware:
      when: not ansible_check_mode
