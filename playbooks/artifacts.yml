---
# Lists everything that the roles would download for this inventory. It contacts no host.

- name: List the downloads
  # Ansible skips a play without hosts, and exits with 0.
  hosts: all,localhost
  gather_facts: false
  tags: artifacts
  tasks:
    - name: Work them out from the inventory  # noqa: run-once[task]
      gpufleet.cluster.artifact_info:
        hosts: "{{ ansible_play_hosts_all | intersect(groups.all) }}"
        report_dir: "{{ health_report_dir | default(omit) }}"
      run_once: true
      delegate_to: localhost
      become: false
