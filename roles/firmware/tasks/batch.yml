---
# From the OS rather than the BMC, because only the host can tell at the last moment whether it is busy.
- name: Reboot for the firmware  # noqa: run-once[task]
  ansible.builtin.include_role:
    name: gpufleet.cluster.reboot
    rolespec_validate: false
  vars:
    reboot_reason: firmware
    reboot_timeout: "{{ firmware_timeout }}"
  run_once: "{{ not _firmware.reboot_required_hosts }}"
  when: inventory_hostname in _firmware.reboot_required_hosts

- name: Go on with the next batch  # noqa: run-once[task]
  run_once: true
  when: _firmware.reboot_required_hosts | length > 0
  vars:
    _firmware_rebooted: >-
      {{ _firmware.reboot_required_hosts | map('extract', hostvars)
         | selectattr('_reboot_request.changed', 'defined') | selectattr('_reboot_request.changed')
         | map(attribute='inventory_hostname') | list }}
  block:
    - name: Read the versions back, and send the next batch its firmware
      gpufleet.cluster.bmc_firmware:
        hosts: "{{ _firmware_rebooted + _firmware.queued_hosts }}"
        reboot_hosts: "{{ firmware_cold_hosts }}"
        rebooted_hosts: "{{ _firmware_rebooted }}"
        lost_hosts: "{{ _firmware_rebooted | difference(ansible_play_hosts) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      become: false
      register: _firmware_batch

    - name: Add the batch to the result  # noqa: var-naming[no-role-prefix]
      ansible.builtin.set_fact:
        _firmware:
          failed_hosts: "{{ _firmware.failed_hosts | combine(_firmware_batch.failed_hosts) }}"
          powered_on_hosts: "{{ _firmware.powered_on_hosts + _firmware_batch.powered_on_hosts }}"
          reboot_required_hosts: "{{ _firmware_batch.reboot_required_hosts }}"
          queued_hosts: "{{ _firmware_batch.queued_hosts }}"
