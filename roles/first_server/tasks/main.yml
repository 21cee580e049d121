---
- name: Try to log in
  gpufleet.cluster.node_info:
  become: true
  timeout: 180
  register: _first_server_node

- name: Bring the server to a running OS
  become: false
  module_defaults:
    gpufleet.cluster.bmc_info: &bmc
      hosts: ["{{ inventory_hostname }}"]
      pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
      timeout: "{{ bmc_timeout | default(60) }}"
    gpufleet.cluster.bmc_account: *bmc
    gpufleet.cluster.bmc_boot: *bmc
    gpufleet.cluster.bmc_media: *bmc
    gpufleet.cluster.bmc_power: *bmc
    gpufleet.cluster.bmc_wait: *bmc
  block:
    # site.yml does not take this server, and a new BMC may answer nothing until its password has been changed.
    - name: Replace the BMC's factory password
      gpufleet.cluster.bmc_account:
        allow_unconfirmed: "{{ bmc_allow_unconfirmed | default(false) }}"
        repin: "{{ bmc_repin | default([]) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
      delegate_to: "{{ _first_server_delegate }}"
      register: _first_server_step
      failed_when: _first_server_step_failed

    - name: Confirm the BMC's serial, and read the power state
      gpufleet.cluster.bmc_info:
        gather: [boot]
        repin: "{{ bmc_repin | default([]) }}"
      delegate_to: "{{ _first_server_delegate }}"
      register: _first_server_bmcs

    - name: Decide what the server needs
      gpufleet.cluster.first_server_plan:
        node: "{{ _first_server_node }}"
        bmcs: "{{ _first_server_bmcs }}"
        settings: "{{ _first_server_settings }}"
        confirmed_empty: "{{ os_confirmed_empty | default([]) }}"
        start_over: "{{ first_server_start_over }}"
      register: _first_server_plan

    - name: Make the medium
      ansible.builtin.import_tasks: medium.yml
      when: _first_server_plan.install

    # A run that takes an install up does this too, in case the controller was restarted.
    - name: Serve the medium from the controller
      gpufleet.cluster.first_server_medium:
        state: served
        settings: "{{ _first_server_settings }}"
        serve_seconds: "{{ 2 * first_server_install_timeout | int + 1800 }}"
      when: _first_server_plan.wait_for_installer and first_server_serve_address | length > 0
      register: _first_server_served

    - name: Boot the installer
      ansible.builtin.import_tasks: boot.yml
      when: _first_server_plan.install

    - name: Wait for the installer
      ansible.builtin.import_tasks: wait.yml
      when: _first_server_plan.wait_for_installer

    - name: Take the medium away
      ansible.builtin.import_tasks: eject.yml
      when: _first_server_plan.finish

    - name: Start the installed system
      ansible.builtin.import_tasks: start.yml
      when: _first_server_plan.start
