---
# Changes no server. SSH, the BMCs and MAAS each know a part of what a server needs.

- name: Try to log in
  gpufleet.cluster.node_info:
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  become: true
  timeout: 180
  register: _node

- name: Ask about the whole fleet at once  # noqa: run-once[task]
  run_once: true
  vars:
    _maas_nodes: "{{ _inventory.maas_hosts | intersect(ansible_play_hosts) | map('extract', hostvars, '_node') }}"
  block:
    - name: Confirm each BMC's serial, and read the power state
      gpufleet.cluster.bmc_info:
        hosts: "{{ _inventory.bmc_hosts | intersect(ansible_play_hosts) }}"
        gather: []
        pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
        repin: "{{ bmc_repin | default([]) }}"
        timeout: "{{ bmc_timeout | default(omit) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      register: _bmcs

    - name: Ask MAAS about the servers that gave no login
      gpufleet.cluster.maas_machine_info:
        url: "{{ maas_url | default(omit) }}"
        api_key: "{{ maas_api_key | default(omit) }}"
        ca_path: "{{ maas_ca_path | default(omit) }}"
        validate_certs: "{{ maas_validate_certs | default(omit) }}"
        hosts: "{{ _maas_nodes | rejectattr('login', 'eq', 'ok') | map(attribute='host') }}"
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
      register: _machines

    - name: Decide what each server needs
      gpufleet.cluster.bringup_plan:
        nodes: "{{ ansible_play_hosts | map('extract', hostvars, '_node') }}"
        bmcs: "{{ _bmcs }}"
        maas: "{{ _machines }}"
        maas_hosts: "{{ _inventory.maas_hosts }}"
        confirmed_empty: "{{ os_confirmed_empty | default([]) }}"
      register: _plan
