---
- name: Create Docker's group, since Docker itself comes later
  ansible.builtin.group:
    name: docker
    system: true
  when: "'docker' in os_users | map(attribute='groups', default=[]) | flatten"
  register: _os_docker_group

- name: Set up the accounts
  gpufleet.cluster.host_users:
    users: "{{ os_users }}"
  when: not (ansible_check_mode and _os_docker_group is changed)
