---
- name: Bring up the cluster
  ansible.builtin.import_playbook: gpufleet.cluster.site
