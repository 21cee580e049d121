---
- name: Power the server on into its own system
  gpufleet.cluster.bmc_power:
    state: "on"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

- name: Wait for SSH and cloud-init, and record a new host key
  gpufleet.cluster.wait_for_ssh:
    hosts: ["{{ inventory_hostname }}"]
    new_key_hosts: "{{ [inventory_hostname] if _first_server_plan.finish else [] }}"
    wait_timeout: "{{ first_server_boot_timeout }}"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  register: _first_server_step

- name: Say what to do about a server that has not come up
  ansible.builtin.fail:
    msg: >-
      {{ _first_server_step.failed_hosts[inventory_hostname] | replace('os_boot_timeout', 'first_server_boot_timeout') }}
      Look at the server's console. To install it again, run with -e first_server_start_over=true.
  when: inventory_hostname in _first_server_step.failed_hosts
