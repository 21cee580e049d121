---
- name: Install Ubuntu on the server that is to run MAAS
  ansible.builtin.import_playbook: gpufleet.cluster.first_server
