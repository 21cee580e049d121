---
# From the OS rather than the BMC, because only the host can tell at the last moment whether it is busy.
- name: Reboot for the BIOS settings
  ansible.builtin.import_role:
    name: gpufleet.cluster.reboot
  vars:
    reboot_reason: BIOS settings
    reboot_timeout: "{{ bios_timeout }}"

- name: Read the settings back  # noqa: run-once[task]
  gpufleet.cluster.bmc_bios:
    hosts: "{{ _bios_rebooted | map(attribute='inventory_hostname') }}"
    wait_applied: true
  vars:
    _bios_rebooted: >-
      {{ ansible_play_hosts | map('extract', hostvars)
         | selectattr('_reboot_request', 'defined') | selectattr('_reboot_request.changed') }}
  run_once: true
  delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
  become: false
  register: _bios_read_back
