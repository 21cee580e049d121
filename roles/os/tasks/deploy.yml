---
- name: Start the whole fleet at once  # noqa: run-once[task]
  run_once: true
  vars:
    _os_not_started: "{{ _os_power.failed_hosts | combine(_os_deployment.failed_hosts) | list }}"
  block:
    - name: Power on the servers that have an OS
      gpufleet.cluster.bmc_power:
        hosts: "{{ os_plan.power_on_hosts | intersect(ansible_play_hosts) }}"
        state: "on"
        pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
        timeout: "{{ bmc_timeout | default(omit) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
        stagger_interval: "{{ gpufleet_stagger_interval | default(omit) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      register: _os_power

    - name: Deploy the empty servers through MAAS
      gpufleet.cluster.maas_machine:
        url: "{{ maas_url | default(omit) }}"
        api_key: "{{ maas_api_key | default(omit) }}"
        ca_path: "{{ maas_ca_path | default(omit) }}"
        validate_certs: "{{ maas_validate_certs | default(omit) }}"
        hosts: "{{ os_plan.install_hosts | intersect(ansible_play_hosts) }}"
        state: deployed
        hwe_kernel: "{{ os_hwe_kernel or omit }}"
        user_data: "{{ os_user_data or omit }}"
        retries: "{{ os_deploy_retries }}"
        bmc_system_ids: "{{ os_plan.bmc_system_ids }}"
        wait_timeout: "{{ os_deploy_timeout }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
        stagger_interval: "{{ gpufleet_stagger_interval | default(omit) }}"
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
      register: _os_deployment

    - name: Wait for SSH and cloud-init, and record the new host keys
      gpufleet.cluster.wait_for_ssh:
        hosts: "{{ os_plan.absent_hosts | list | intersect(ansible_play_hosts) | difference(_os_not_started) }}"
        new_key_hosts: "{{ os_plan.new_key_hosts }}"
        wait_timeout: "{{ os_boot_timeout }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
      register: _os_arrival

- name: Drop the servers that have no running OS  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ _os_failures[inventory_hostname] }}"
  vars:
    _os_failures: >-
      {{ os_plan.failed_hosts | combine(_os_power.failed_hosts, _os_deployment.failed_hosts, _os_arrival.failed_hosts) }}
  # It lets one host skip the task for all when there is nothing to do.
  run_once: "{{ not _os_failures }}"
  when: inventory_hostname in _os_failures
