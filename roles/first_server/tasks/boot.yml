---
- name: Note that the server was found empty
  gpufleet.cluster.first_server_stage:
    stage: preparing

# The medium of an earlier attempt has the same URL.
- name: Empty the virtual CD drive
  gpufleet.cluster.bmc_media:
    state: ejected
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

- name: Insert the medium
  gpufleet.cluster.bmc_media:
    image: "{{ _first_server_served.url | default(first_server_web_url.rstrip('/') ~ '/' ~ _first_server_file) }}"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_inserted

- name: Stop where the BMC has not taken it
  when: inventory_hostname in _first_server_inserted.failed_hosts
  block:
    - name: Stop serving the medium
      gpufleet.cluster.first_server_medium:
        state: withdrawn

    - name: Say why the BMC has not taken the medium
      ansible.builtin.fail:
        msg: "{{ _first_server_inserted.failed_hosts[inventory_hostname] }}"

- name: Power the server off
  gpufleet.cluster.bmc_power:
    state: "off"
    # With no OS, there may be nothing to answer the power button.
    shutdown_timeout: 60
    force: true
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

- name: Boot from the medium once
  gpufleet.cluster.bmc_boot:
    device: "{{ _first_server_inserted.hosts[inventory_hostname].boot_device }}"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

- name: Note that the installer is about to start
  gpufleet.cluster.first_server_stage:
    stage: starting

- name: Power the server on into the installer
  gpufleet.cluster.bmc_power:
    state: "on"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed
