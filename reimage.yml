---
- name: Reinstall the hosts that --limit names
  ansible.builtin.import_playbook: gpufleet.cluster.reimage
