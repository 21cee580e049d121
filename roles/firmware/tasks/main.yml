---
- name: Update the firmware
  module_defaults:
    gpufleet.cluster.bmc_firmware:
      batch_size: "{{ firmware_batch_size }}"
      canary_count: "{{ firmware_canary_count }}"
      max_failures: "{{ firmware_max_failures }}"
      repin_after_update: "{{ firmware_repin_after_update }}"
      pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
      timeout: "{{ bmc_timeout | default(60) }}"
      wait_timeout: "{{ firmware_timeout }}"
      settle_timeout: "{{ firmware_settle_timeout }}"
      poll_interval: "{{ gpufleet_poll_interval | default(5) }}"
      stagger_interval: "{{ gpufleet_stagger_interval | default(10) }}"
      # With no OS, there may be nothing to answer the power button.
      shutdown_timeout: 60
      force: true
  block:
    - name: Send the firmware, and restart the servers that run no OS  # noqa: run-once[task]
      gpufleet.cluster.bmc_firmware:
        hosts: "{{ firmware_hosts }}"
        skip_without_images: true
        reboot_hosts: "{{ firmware_cold_hosts }}"
        held_hosts: "{{ firmware_held_hosts }}"
        forget_failures: "{{ firmware_forget_failures }}"
      run_once: true
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      become: false
      register: _firmware  # noqa: var-naming[no-role-prefix]

    # Here and below, run_once lets one host skip the task for all when there is nothing to do.
    - name: Reboot the servers that run an OS  # noqa: run-once[task]
      ansible.builtin.include_tasks: batches.yml
      run_once: "{{ ansible_check_mode or not _firmware.reboot_required_hosts }}"
      when: _firmware.reboot_required_hosts | length > 0 and not ansible_check_mode

- name: Drop the servers whose firmware is not right  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ _firmware.failed_hosts[inventory_hostname] }}"
  run_once: "{{ not _firmware.failed_hosts }}"
  when: inventory_hostname in _firmware.failed_hosts
