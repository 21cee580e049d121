---
heal_timer_enabled: true
heal_timer_interval: 300
heal_timer_timeout: 3600

heal_timer_retest_enabled: false
heal_timer_retest_days: 7
heal_timer_retest_at_most: 5%
heal_timer_retest_interval: 3600
heal_timer_retest_timeout: 7200

heal_timer_user: "{{ lookup('ansible.builtin.pipe', 'id -un') }}"
heal_timer_program: "{{ ansible_playbook_python | dirname }}/ansible-playbook"
heal_timer_directory: "{{ lookup('ansible.builtin.env', 'PWD') }}"
heal_timer_config: "{{ ansible_config_file or '' }}"
heal_timer_inventories: "{{ ansible_inventory_sources | list }}"
heal_timer_variable_files: []
heal_timer_vault_password_file: "{{ lookup('ansible.builtin.config', 'DEFAULT_VAULT_PASSWORD_FILE') or '' }}"
heal_timer_environment_file: ""
