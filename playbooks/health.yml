---
# Reports the health of every GPU node, and changes none.
#
# The tasks that run once are delegated, or a mistake in the first host's connection variables would stop them.

- name: Ask the fleet
  hosts: gpu_nodes
  gather_facts: false
  strategy: linear
  tags: health
  tasks:
    - name: Ask all at once  # noqa: run-once[task]
      run_once: true
      delegate_to: localhost
      become: false
      block:
        - name: Gather the verdicts
          gpufleet.cluster.fleet_health:
            hosts: "{{ ansible_play_hosts }}"
            fresh: "{{ health_fresh | default(omit) }}"
            width: "{{ health_width | default(omit) }}"
            fetch_timeout: "{{ health_fetch_timeout | default(omit) }}"
            report_dir: "{{ health_report_dir | default(omit) }}"
            fail_on: "{{ health_fail_on | default(omit) }}"
          register: _sweep

        # If this fails, the report says so for each BMC.
        - name: Ask the BMCs  # noqa: ignore-errors
          gpufleet.cluster.bmc_health:
            hosts: "{{ _sweep.bmc_hosts }}"
            sweep: "{{ _sweep.sweep }}"
            acknowledge: "{{ health_bmc_acknowledge | default(false) }}"
            pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
            timeout: "{{ bmc_timeout | default(omit) }}"
          delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
          ignore_errors: true
          when: _sweep.bmc_hosts | length > 0

        - name: Set aside the hosts that need Ansible's own connection
          ansible.builtin.add_host:
            name: "{{ item }}"
            groups: _health_next
          loop: "{{ _sweep.next_hosts }}"
          changed_when: false

- name: Ask the rest, and report
  # Ansible skips a play without hosts and exits with 0, which would pass for a healthy fleet.
  hosts: "{{ '_health_next' if '_health_next' in groups else 'localhost,all' }}"
  gather_facts: false
  strategy: linear
  tags: health
  tasks:
    - name: Refuse to report on no hosts  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: >-
          No host was asked: {{ '--limit leaves out all of' if groups.gpu_nodes | default([]) else
          'the inventory has no hosts in' }} the group gpu_nodes.
      run_once: true
      delegate_to: localhost
      become: false
      when: "'_health_next' not in groups"

    # A host that fails here is unknown in the report. If all of them counted as failed, there would be none.
    - name: Ask through Ansible's own connection  # noqa: ignore-errors
      gpufleet.cluster.fleet_health:
        step: ask
        sweep: "{{ _sweep.sweep }}"
      become: true
      ignore_errors: true
      ignore_unreachable: true

    - name: Report for all  # noqa: run-once[task]
      run_once: true
      delegate_to: localhost
      become: false
      block:
        - name: Print the table and write the reports
          gpufleet.cluster.fleet_health:
            step: report
            sweep: "{{ _sweep.sweep }}"
          register: _report

        - name: Hand the summary to later jobs of a workflow
          ansible.builtin.set_stats:
            data:
              gpufleet_health: "{{ _report.summary }}"
            aggregate: false

        - name: Fail on the verdicts in health_fail_on
          ansible.builtin.fail:
            msg: "{{ _report.failure }}"
          when: _report.failure | length > 0
