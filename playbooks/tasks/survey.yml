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
    _access: ["{{ _discovery }}", "{{ _accounts | default({}) }}", "{{ _late_discovery | default({}) }}"]
    _without_access: "{{ _access | map(attribute='failed_hosts', default={}) | combine }}"
    _maas_nodes: "{{ _inventory.maas_hosts | intersect(ansible_play_hosts) | map('extract', hostvars, '_node') }}"
  block:
    - name: Confirm each BMC's serial, and read the power state
      gpufleet.cluster.bmc_info:
        hosts: "{{ _inventory.bmc_hosts | intersect(ansible_play_hosts) | difference(_without_access) }}"
        gather: []
        pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
        repin: "{{ bmc_repin | default([]) }}"
        timeout: "{{ bmc_timeout | default(omit) }}"
      delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
      register: _bmcs

    - name: Ask MAAS about the servers that gave no login
      gpufleet.cluster.maas_machine_info:
        hosts: "{{ _maas_nodes | rejectattr('login', 'eq', 'ok') | map(attribute='host') }}"
      delegate_to: "{{ maas_delegate_to | default('localhost') }}"
      register: _machines

    - name: Decide what each server needs
      gpufleet.cluster.bringup_plan:
        nodes: "{{ ansible_play_hosts | map('extract', hostvars, '_node') }}"
        bmc_access: "{{ _access }}"
        bmcs: "{{ _bmcs }}"
        maas: "{{ _machines }}"
        maas_hosts: "{{ _inventory.maas_hosts }}"
        confirmed_empty: "{{ os_confirmed_empty | default([]) }}"
        boot_timeout: "{{ os_boot_timeout | default(omit) }}"
      register: _plan
