---
# Says who is out, why and since when, from the ledger and the scheduler. It changes neither.

- name: Say who is out
  # As in heal.yml, the first GPU node supplies the variables. The rest keeps a --limit from skipping the play.
  hosts: gpu_nodes,localhost,all
  gather_facts: false
  strategy: linear
  tags: status
  vars_files: vars/scheduler.yml
  tasks:
    - name: Read the ledger and the scheduler  # noqa: run-once[task]
      gpufleet.cluster.fleet_status:
        host: "{{ status_host | default(omit) }}"
        hosts_needed: "{{ status_hosts_needed | default(omit) }}"
        report_dir: "{{ health_report_dir | default(omit) }}"
      run_once: true
      delegate_to: "{{ _scheduler_host }}"
      become: "{{ _scheduler_needs_root }}"
      register: _status

    - name: Tell Prometheus
      ansible.builtin.import_tasks: tasks/export_metrics.yml
      vars:
        _metrics: "{{ _status.metrics }}"

    - name: Hand the summary to later jobs of a workflow  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          gpufleet_status: "{{ _status.summary }}"
        aggregate: false
      run_once: true
      delegate_to: localhost
      become: false
