---
# A slice of an AWX job has only some of the hosts. This brings back those that are no GPU nodes, or serve the others,
# and makes the group `_sliced`, without which our modules refuse such an inventory.

- name: Complete the inventory of a slice  # noqa: run-once[task]
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: "{{ _service.groups | default([]) + ['_sliced'] }}"
    ansible_host: "{{ _service.ansible_host | default(omit) }}"
    ansible_port: "{{ _service.ansible_port | default(omit) }}"
    ansible_user: "{{ _service.ansible_user | default(omit) }}"
    node_address: "{{ _service.node_address | default(omit) }}"
  vars:
    _roster: "{{ gpufleet_roster | default({'gpu_nodes': [], 'services': {}}) }}"
    _absent_services: "{{ _roster.services | list | difference(groups.all) }}"
    _is_a_slice: "{{ _absent_services | length > 0 or _roster.gpu_nodes | difference(groups.all) | length > 0 }}"
    _service: "{{ {} if item == inventory_hostname else _roster.services[item] }}"
  loop: "{{ [_absent_services, inventory_hostname] | flatten if _is_a_slice else [] }}"
  run_once: true
  delegate_to: localhost
  become: false
  changed_when: false
