---
_heal_timer_paths: >-
  {{ [heal_timer_program, heal_timer_directory] + heal_timer_inventories + heal_timer_variable_files
     + [heal_timer_config, heal_timer_vault_password_file, heal_timer_environment_file] | select | list }}
_heal_timer_options: >-
  {{ heal_timer_inventories | map('regex_replace', '^', '--inventory=') | list
     + heal_timer_variable_files | map('regex_replace', '^', '--extra-vars=@') | list
     + [heal_timer_vault_password_file] | select | map('regex_replace', '^', '--vault-password-file=') | list }}
_heal_timer_environment: >-
  {{ {'LC_ALL': 'C.UTF-8', 'ANSIBLE_ASK_VAULT_PASS': 'false'}
     | combine({'ANSIBLE_CONFIG': heal_timer_config} if heal_timer_config else {}) }}

# These come last, so that settings which were meant for a delivery's acceptance cannot make the retest a soak.
_heal_timer_retest_settings:
  - accept_level=quick
  - accept_if_older_than_days={{ heal_timer_retest_days | int }}
  - accept_at_most={{ heal_timer_retest_at_most }}
  - accept_include_held=false
  - accept_install_tools=false
  - accept_wait=true
  - accept_fail_on=failed
