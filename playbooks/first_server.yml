---
# Installs Ubuntu on the server that is to run MAAS, with nothing but the controller and that server's BMC.
# It takes the one host of the group maas, or the one named with -e first_server_host=NAME.

- name: Find the first server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse a name that fits no host
      ansible.builtin.fail:
        msg: >-
          The inventory has no {{ first_server_host | default('host in the group maas') }}. Put the first server in the
          group maas, or name it with -e first_server_host=NAME.
      when: query('ansible.builtin.inventory_hostnames', first_server_host | default('maas')) | length == 0

- name: Install the first server
  hosts: "{{ first_server_host | default('maas') }}"
  gather_facts: false
  tasks:
    - name: Refuse more than one host  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: >-
          This installs one server, and {{ ansible_play_hosts_all | length }} were chosen. Name one with
          -e first_server_host=NAME.
      run_once: true
      when: ansible_play_hosts_all | length > 1

    - name: Install Ubuntu through the BMC
      ansible.builtin.import_role:
        name: gpufleet.cluster.first_server

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_first_server
