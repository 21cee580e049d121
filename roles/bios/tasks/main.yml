---
- name: Apply the BIOS settings
  module_defaults:
    gpufleet.cluster.bmc_bios:
      pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
      timeout: "{{ bmc_timeout | default(60) }}"
      wait_timeout: "{{ bios_timeout }}"
      poll_interval: "{{ gpufleet_poll_interval | default(5) }}"
  block:
    - name: Stage the settings, and restart the servers that run no OS  # noqa: run-once[task]
      gpufleet.cluster.bmc_bios:
        hosts: "{{ bios_hosts }}"
        reboot_hosts: "{{ bios_cold_hosts }}"
        held_hosts: "{{ bios_held_hosts }}"
        discard_pending: "{{ bios_discard_pending }}"
        # With no OS, there may be nothing to answer the power button.
        shutdown_timeout: 60
        force: true
        stagger_interval: "{{ gpufleet_stagger_interval | default(omit) }}"
      run_once: true
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      become: false
      register: _bios_staged

    # Here and below, run_once lets one host skip the task for all when there is nothing to do.
    - name: Reboot the servers that run an OS  # noqa: run-once[task]
      ansible.builtin.include_tasks: reboot.yml
      run_once: "{{ ansible_check_mode or not _bios_staged.reboot_required_hosts }}"
      when: inventory_hostname in _bios_staged.reboot_required_hosts and not ansible_check_mode

- name: Drop the servers whose BMC or BIOS is not right  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ _bios_failures[inventory_hostname] }}"
  vars:
    _bios_failures: "{{ _bios_staged.failed_hosts | combine(_bios_read_back.failed_hosts | default({})) }}"
  run_once: "{{ not _bios_failures }}"
  when: inventory_hostname in _bios_failures
