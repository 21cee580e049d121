---
# The operator's hand on self-repair: hold, release, acknowledge, pause, and reset the breaker.

- name: Steer self-repair
  # As in heal.yml, the first GPU node supplies the variables. The rest keeps a --limit from skipping the play.
  hosts: gpu_nodes,localhost,all
  gather_facts: false
  strategy: linear
  tags: control
  vars_files: vars/scheduler.yml
  tasks:
    - name: Change the ledger, and tell the scheduler  # noqa: run-once[task]
      gpufleet.cluster.fleet_control:
        hold: "{{ control_hold | default(omit) }}"
        release: "{{ control_release | default(omit) }}"
        acknowledge: "{{ control_acknowledge | default(omit) }}"
        code: "{{ control_code | default(omit) }}"
        pause: "{{ control_pause | default(omit) }}"
        reset_breaker: "{{ control_reset_breaker | default(omit) }}"
        reason: "{{ control_reason | default(omit) }}"
        by: "{{ control_by | default(awx_user_name | default(omit)) }}"
        wait: "{{ control_wait | default(omit) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
        fix_timeout: "{{ heal_fix_timeout | default(omit) }}"
        report_dir: "{{ health_report_dir | default(omit) }}"
      run_once: true
      delegate_to: "{{ _scheduler_host }}"
      become: "{{ _scheduler_needs_root }}"
      register: _control

    - name: Show the state of repair
      ansible.builtin.import_tasks: tasks/repair_page.yml
      when: not ansible_check_mode

    - name: Ask the held hosts themselves, where no scheduler knows their jobs  # noqa: run-once[task]
      run_once: true
      when: _control.hosts_to_ask | length > 0
      block:
        # A host that cannot be asked is held all the same, and the next task says so.
        - name: See whether the host is idle  # noqa: ignore-errors
          gpufleet.cluster.node_info:
          delegate_to: "{{ item }}"
          loop: "{{ _control.hosts_to_ask }}"
          become: true
          timeout: 180
          ignore_errors: true
          register: _control_nodes

        - name: Say whether it is safe to work on
          gpufleet.cluster.fleet_control:
            answers: "{{ _control_nodes.results }}"
            wait: "{{ control_wait | default(omit) }}"
          delegate_to: localhost
          become: false

    - name: Hand the summary to later jobs of a workflow  # noqa: run-once[task]
      ansible.builtin.set_stats:
        data:
          gpufleet_control:
            safe_hosts: "{{ _control.safe_hosts[:100] }}"
        aggregate: false
      run_once: true
      delegate_to: localhost
      become: false
