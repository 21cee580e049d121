---
- name: Reboot for the adapters' settings
  ansible.builtin.include_role:
    name: gpufleet.cluster.reboot
    apply:
      tags: infiniband

- name: Confirm that the adapters use their settings
  gpufleet.cluster.hca_config:
  when: not ansible_check_mode
