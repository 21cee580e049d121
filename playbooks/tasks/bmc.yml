---
# No server needs these to be installed or to train, so a failure is noted in the closing table and drops no host.

- name: Look after the BMCs  # noqa: run-once[task]
  run_once: true
  block:
    - name: Set the BMCs' clocks and time servers
      gpufleet.cluster.bmc_clock:
        hosts: "{{ _bmcs.hosts | list }}"
        ntp_servers: "{{ bmc_ntp_servers | default(os_ntp_servers | default([]) or omit) }}"
        pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
        timeout: "{{ bmc_timeout | default(omit) }}"
        wait_timeout: "{{ bmc_clock_timeout | default(omit) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      when: bmc_clock_enabled | default(true) | bool

    - name: Tell MAAS the BMCs' new passwords
      gpufleet.cluster.maas_machine:
        hosts: "{{ _inventory.maas_hosts | intersect(_accounts.hosts) | intersect(_bmcs.hosts) }}"
        state: password_synced
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
