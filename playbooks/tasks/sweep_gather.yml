---
# The first half of a sweep, for a play of the GPU nodes that has vars/fabric.yml. It leaves `_sweep`, and the group
# `_health_next` for the play of sweep_ask.yml.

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

    - name: Ask the fabric
      ansible.builtin.include_tasks: health_fabric.yml
      # A slice could not tell whose the other slices' links are.
      when: _fabric_is_configured and health_fabric | default(true) | bool and '_sliced' not in groups

    - name: Set aside the hosts that need Ansible's own connection
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: _health_next
      loop: "{{ _sweep.next_hosts }}"
      changed_when: false
