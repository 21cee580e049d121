---
- name: Note that the installer runs
  gpufleet.cluster.first_server_stage:
    stage: installing

- name: Wait for the installer to finish and power the server off
  gpufleet.cluster.bmc_wait:
    power_state: "off"
    steady_seconds: "{{ 3 * gpufleet_poll_interval | default(10) | float }}"
    wait_timeout: "{{ first_server_install_timeout }}"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step

- name: Say what to do about an installer that has not finished
  ansible.builtin.fail:
    msg: >-
      {{ _first_server_step.failed_hosts[inventory_hostname] | replace('wait_timeout', 'first_server_install_timeout') }}
      The server's console shows what the installer is doing, or why it stopped. To begin again, run with
      -e first_server_start_over=true.
  when: inventory_hostname in _first_server_step.failed_hosts

- name: Note that the installer has finished
  gpufleet.cluster.first_server_stage:
    stage: written
