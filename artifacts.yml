---
- name: List what the roles would download
  ansible.builtin.import_playbook: gpufleet.cluster.artifacts
