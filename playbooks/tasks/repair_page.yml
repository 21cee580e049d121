---
# After a change to the ledger, in a play that has vars/scheduler.yml. The change stands even if this fails.

- name: Write the page of repair  # noqa: run-once[task] ignore-errors
  gpufleet.cluster.fleet_status:
    page_only: true
    hosts_needed: "{{ status_hosts_needed | default(omit) }}"
    report_dir: "{{ health_report_dir | default(omit) }}"
  run_once: true
  delegate_to: "{{ _scheduler_host }}"
  become: "{{ _scheduler_needs_root }}"
  ignore_errors: true
  register: _repair_page

- name: Tell Prometheus
  ansible.builtin.import_tasks: export_metrics.yml
  vars:
    _metrics: "{{ _repair_page.metrics | default('') }}"
