---
- name: Learn which system this is
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution]

- name: Refuse a system that MAAS is not packaged for
  ansible.builtin.fail:
    msg: >-
      MAAS is installed on Ubuntu {{ _maas_versions | join(' or ') }}, and {{ inventory_hostname }} runs
      {{ ansible_facts.distribution }} {{ ansible_facts.distribution_version }}. Choose another host. For a MAAS that
      exists already, set maas_install to false.
  when: ansible_facts.distribution != 'Ubuntu' or ansible_facts.distribution_version not in _maas_versions

- name: Run PostgreSQL and snapd
  gpufleet.cluster.host_component:
    name: MAAS database
    packages: [postgresql, snapd]
    services: [postgresql, snapd.socket]
    allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  become: true

- name: Install and initialise MAAS
  gpufleet.cluster.maas_region:
    version: "{{ maas_version | string or _maas_versions[ansible_facts.distribution_version] }}"
    internal_url: "{{ maas_internal_url }}"
    admin_username: "{{ maas_admin_username }}"
    admin_email: "{{ maas_admin_email }}"
    admin_password: "{{ maas_admin_password or omit }}"
    database_name: "{{ maas_database_name }}"
    database_user: "{{ maas_database_user }}"
    database_port: "{{ maas_database_port }}"
    snap_proxy: "{{ maas_snap_proxy or omit }}"
    snap_files: "{{ maas_snap_files }}"
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  become: true
  register: _maas_region
