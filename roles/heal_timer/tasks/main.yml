---
- name: Refuse settings with which no pass could run
  ansible.builtin.assert:
    that:
      - heal_timer_inventories | length > 0
      - _heal_timer_paths | reject('match', '/[^\\n]*\\Z') | list | length == 0
      - heal_timer_user is match('[\\w.@-]+\\Z')
      - heal_timer_interval | int > 0 and heal_timer_timeout | int > 0
    fail_msg: >-
      The timer needs an inventory (-i, or heal_timer_inventories), absolute paths, a user's name, and an interval and a
      timeout above 0.
    quiet: true

- name: Refuse settings with which no node could be retested
  ansible.builtin.assert:
    that:
      - heal_timer_retest_at_most | string is match('([1-9][0-9]*|([1-9][0-9]?|100)%)\\Z')
      - "[heal_timer_retest_days, heal_timer_retest_interval, heal_timer_retest_timeout] | map('int') | min > 0"
    fail_msg: >-
      heal_timer_retest_at_most must be a number of nodes, or a share from 1% to 100%. The retest's days, interval and
      timeout must be above 0.
    quiet: true

# The environment file may bring what the inventory needs, and only systemd reads that.
- name: See that a pass could open the inventory with nobody to ask
  when: heal_timer_enabled | bool and not heal_timer_environment_file
  vars:
    _heal_timer_reader: "{{ heal_timer_program | dirname }}/ansible-inventory"
  block:
    - name: Read the inventory as the timer would
      ansible.builtin.command:
        argv: "{{ [_heal_timer_reader, '--list', '--output=/dev/null'] + _heal_timer_options }}"
        chdir: "{{ heal_timer_directory }}"
        removes: "{{ _heal_timer_reader }}"
      environment: "{{ _heal_timer_environment }}"
      become: true
      become_user: "{{ heal_timer_user }}"
      check_mode: false
      changed_when: false
      failed_when: false
      register: _heal_timer_reading

    - name: Refuse a timer whose every pass would fail
      ansible.builtin.fail:
        msg: >-
          The timer could not read the inventory. If it has a vault, set heal_timer_vault_password_file.
          {{ _heal_timer_reading.stderr | default(_heal_timer_reading.msg) }}
      when: _heal_timer_reading.rc | default(1) != 0

- name: Install the services and their timers
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/systemd/system/{{ item }}
    owner: root
    group: root
    mode: "0644"
  loop: [gpufleet-heal.service, gpufleet-heal.timer, gpufleet-retest.service, gpufleet-retest.timer]
  register: _heal_timer_units

# Not a handler, and always with a reload: a run that was killed may have left systemd with the old units.
- name: Start or stop the timers
  ansible.builtin.systemd_service:
    name: "{{ item.name }}"
    daemon_reload: true
    enabled: "{{ item.enabled }}"
    state: "{{ 'started' if item.enabled | bool else 'stopped' }}"
  loop:
    - {name: gpufleet-heal.timer, enabled: "{{ heal_timer_enabled }}"}
    - {name: gpufleet-retest.timer, enabled: "{{ heal_timer_retest_enabled }}"}
  when: not (ansible_check_mode and _heal_timer_units is changed)
