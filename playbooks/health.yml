---
# Reports the health of every GPU node, and changes none.
#
# The tasks that run once are delegated, or a mistake in the first host's connection variables would stop them.

- name: Ask the fleet
  hosts: gpu_nodes
  gather_facts: false
  strategy: linear
  tags: health
  vars_files: vars/fabric.yml
  tasks:
    - name: Allow for job slicing
      ansible.builtin.import_tasks: tasks/slice.yml

    - name: Begin the sweep
      ansible.builtin.import_tasks: tasks/sweep_gather.yml

- name: Ask the rest, and report
  # Ansible skips a play without hosts and exits with 0, which would pass for a healthy fleet.
  hosts: "{{ '_health_next' if '_health_next' in groups else 'localhost,all' }}"
  gather_facts: false
  strategy: linear
  tags: health
  tasks:
    - name: Complete the sweep
      ansible.builtin.import_tasks: tasks/sweep_ask.yml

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

        - name: Tell Prometheus
          ansible.builtin.import_tasks: tasks/export_metrics.yml
          vars:
            _metrics: "{{ _report.metrics }}"

        - name: Hand the summary to later jobs of a workflow
          ansible.builtin.set_stats:
            data:
              gpufleet_health: "{{ _report.summary }}"
            aggregate: false

        - name: Fail on the verdicts in health_fail_on
          ansible.builtin.fail:
            msg: "{{ _report.failure }}"
          when: _report.failure | length > 0
