---
# Only reads, on the hosts in `_upgrade_asked`. Whatever fails here is named in the account.

- name: Ask the BMCs for their versions  # noqa: run-once[task] ignore-errors
  gpufleet.cluster.bmc_firmware:
    hosts: "{{ _upgrade_asked }}"
    held_hosts: "{{ _upgrade_asked }}"
    skip_without_images: true
    pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
    timeout: "{{ bmc_timeout | default(omit) }}"
  run_once: true
  delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
  become: false
  ignore_errors: true
  register: _upgrade_bmcs

- name: Ask the adapters for theirs  # noqa: ignore-errors
  gpufleet.cluster.hca_firmware:
    plan_only: true
    images: "{{ _images }}"
    adapter_versions: "{{ _versions.adapter_firmware }}"
    transceiver_versions: "{{ _versions.transceiver_firmware }}"
  vars:
    _images: "{{ infiniband_firmware_images | default([]) }}"
    _versions: "{{ (node_profile | default(none) | gpufleet.cluster.profile(gpufleet_profiles | default({}))).versions }}"
  become: true
  timeout: 900
  ignore_errors: true
  ignore_unreachable: true
  register: _upgrade_adapters
  when: _images | length > 0

- name: Gather the adapters' answers  # noqa: run-once[task]
  ansible.builtin.set_fact:
    _upgrade_all_adapters: "{{ dict(_upgrade_asked | zip(_upgrade_asked | map('extract', hostvars, '_upgrade_adapters'))) }}"
  run_once: true
