---
- name: Install MAAS
  ansible.builtin.import_tasks: install.yml
  when: maas_install | bool
  tags: maas_install

- name: Set up the site in MAAS
  ansible.builtin.import_tasks: site.yml
  # Check mode has not made the MAAS that these would ask.
  when: not (ansible_check_mode and _maas_region | default({}) is changed)
  tags: maas_site
