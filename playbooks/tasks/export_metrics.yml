---
# Hands the file `_metrics`, if there is one, to Prometheus. A head node that is down must not fail the run.

- name: Hand the metrics to Prometheus  # noqa: run-once[task] ignore-errors
  gpufleet.cluster.monitoring_metrics:
    name: "{{ _metrics | basename | splitext | first }}"
    content: "{{ lookup('ansible.builtin.file', _metrics) }}"
  loop: "{{ groups.head | default([]) if _metrics and not ansible_check_mode else [] }}"
  when: hostvars[item].observability_enabled | default(true) | bool
  run_once: true
  delegate_to: "{{ item | default('localhost') }}"
  become: true
  ignore_errors: true
  ignore_unreachable: true
  timeout: 60
