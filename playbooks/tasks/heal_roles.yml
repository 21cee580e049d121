---
# The node's guard has let these hosts through, and each of a role's changes asks it again.

- name: Apply the role that answers for the fault
  when: inventory_hostname in _heal_left.role_hosts
  become: true
  # No rescue catches a lost connection, which would end the pass. The retest tells whether the role got far enough.
  ignore_unreachable: true
  timeout: "{{ _heal_order.timeout }}"
  vars:
    _heal_role: "{{ _heal_order.role.name }}"
  block:
    - name: See whether site.yml has set this host up
      ansible.builtin.stat:
        path: "{{ _heal_order.role.trace }}"
        get_checksum: false
      register: _heal_trace

    - name: Leave alone what the site sets up by other means
      ansible.builtin.set_fact:
        _heal_reply:
          outcome: "{{ 'failed' if _heal_trace.stat is defined else 'refused' }}"
          detail: >-
            {{ 'The role ' ~ _heal_role ~ ' answers for this fault, and is not used on this host.'
               if _heal_trace.stat is defined else 'It could not be reached.' }}

    - name: Apply it where it is used
      when:
        - _heal_trace.stat.exists | default(false)
        - lookup('ansible.builtin.vars', _heal_role ~ '_enabled', default=true) | bool
      block:
        - name: Learn which system this is
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", distribution, platform]

        - name: Apply the role
          ansible.builtin.include_role:
            name: gpufleet.cluster.{{ _heal_role }}
          vars:
            gpufleet_allow_disruption: true
            # A reboot is a rung of its own, and firmware is never a repair's business.
            _reboot_is_left_to_caller: true
            _infiniband_leaves_firmware: true

        - name: See that it still answers
          gpufleet.cluster.node_info:
          register: _heal_node

        - name: Note that the role is applied
          ansible.builtin.set_fact:
            _heal_reply:
              outcome: "{{ 'done' if _heal_node.login == 'ok' else 'unknown' }}"
              detail: Ran the role {{ _heal_role }} again. {{ _heal_node.reason | default('') }}
  rescue:
    - name: Note why the role failed
      ansible.builtin.set_fact:
        _heal_reply:
          outcome: failed
          detail: "The role {{ _heal_role }} failed: {{ ansible_failed_result.msg | default('see the output of that run') }}"

- name: Record how the roles ended  # noqa: run-once[task]
  gpufleet.cluster.fleet_heal:
    step: record
    notes: "{{ _heal.notes }}"
    source: others
    replies: "{{ _heal_replies }}"
  run_once: true
  delegate_to: localhost
  become: false
