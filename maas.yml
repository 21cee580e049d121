---
- name: Install MAAS and set up the site in it
  ansible.builtin.import_playbook: gpufleet.cluster.maas
