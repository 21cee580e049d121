---
# For playbooks whose outcome is which hosts got to the end. If none did, no task runs, and there is no summary.

- name: Hand the summary to later jobs of a workflow  # noqa: run-once[task]
  ansible.builtin.set_stats:
    data: "{{ {_summary_name: {'counts': _counts, 'unfinished_hosts': _unfinished[:100]}} }}"
    aggregate: false
  vars:
    _unfinished: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) | sort }}"
    _counts: "{{ {'finished': ansible_play_hosts | length, 'unfinished': _unfinished | length} }}"
  run_once: true
  delegate_to: localhost
  become: false
