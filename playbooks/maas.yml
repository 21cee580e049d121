---
# Installs MAAS on the host in the group maas, and sets up what machines need to boot from it. Without that group, it
# sets up the MAAS at maas_url.

- name: Set up MAAS
  hosts: "{{ 'maas' if groups.maas | default([]) else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Refuse to make several separate MAASes
      ansible.builtin.fail:
        msg: >-
          The group maas has {{ ansible_play_hosts_all | join(' and ') }}, and each would get a MAAS of its own.
          Leave one in it, or choose one with --limit.
      when: ansible_play_hosts_all | length > 1
      tags: always

    - name: Install MAAS and set up the site
      ansible.builtin.import_role:
        name: gpufleet.cluster.maas

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_maas
      tags: always
