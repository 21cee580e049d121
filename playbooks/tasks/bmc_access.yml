---
# This comes before the survey, since a new BMC may answer nothing until its password has been changed.

- name: Get into the BMCs  # noqa: run-once[task]
  run_once: true
  delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
  module_defaults:
    group/gpufleet.cluster.bmc:
      pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
      repin: "{{ bmc_repin | default([]) }}"
      timeout: "{{ bmc_timeout | default(60) }}"
  block:
    - name: Find the BMC addresses and the MAC addresses that the inventory lacks
      gpufleet.cluster.bmc_discovery:
        hosts: "{{ _inventory.bmc_hosts | intersect(ansible_play_hosts) }}"
      register: _discovery
      tags: always

    - name: Replace the factory passwords
      gpufleet.cluster.bmc_account:
        hosts: "{{ _inventory.bmc_hosts | intersect(ansible_play_hosts) | difference(_discovery.failed_hosts) }}"
        allow_unconfirmed: "{{ bmc_allow_unconfirmed | default(false) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
      register: _accounts
      tags: bmc

    - name: Read the MAC addresses that waited for a new password
      gpufleet.cluster.bmc_discovery:
        hosts: "{{ _discovery.pending_hosts | list | difference(_accounts.failed_hosts) }}"
      when: _discovery.pending_hosts | length > 0 and not ansible_check_mode
      register: _late_discovery
      tags: bmc

    # At once, since MAAS polls each BMC, and would lock itself out with the old password. A failure drops no host.
    - name: Tell MAAS the new passwords
      gpufleet.cluster.maas_machine:
        hosts: "{{ _inventory.maas_hosts | intersect(_accounts.hosts) }}"
        state: password_synced
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
      tags: bmc
