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
      register: _artifacts

    - name: Hand the summary to later jobs of a workflow  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          gpufleet_artifacts:
            count: "{{ _artifacts.artifacts | length }}"
        aggregate: false
      run_once: true
      delegate_to: localhost
      become: false
