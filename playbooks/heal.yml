---
# One pass of repair. It never waits for a job or a reboot, and with every switch off it only says what it would do.
#
# The pass itself runs in plays of one host, and its work in plays of the hosts that have some.
# That one host may be dead, or have wrong connection variables, so every task of the pass is delegated.
# Deciding and doing have one tag, so that no choice of tags can part them.

- name: Begin a pass, and ask the fleet
  hosts: gpu_nodes
  gather_facts: false
  strategy: linear
  vars_files: [vars/fabric.yml, vars/scheduler.yml]
  tasks:
    - name: Allow for job slicing
      ansible.builtin.import_tasks: tasks/slice.yml
      tags: always

    - name: Begin  # noqa: run-once[task]
      run_once: true
      tags: always
      block:
        - name: Check the settings, the ledger and the scheduler
          gpufleet.cluster.fleet_heal:
          delegate_to: "{{ _scheduler_host }}"
          become: "{{ _scheduler_needs_root }}"
          register: _heal

        - name: Choose a host for the plays of the pass
          ansible.builtin.add_host:
            name: "{{ inventory_hostname }}"
            groups: _heal_pass
          delegate_to: localhost
          become: false
          changed_when: false

    - name: Learn what people have repaired  # noqa: run-once[task]
      run_once: true
      delegate_to: localhost
      become: false
      when: _heal.acting and _heal.open_cases > 0
      block:
        - name: Ask the tracker
          ansible.builtin.import_tasks: tasks/heal_closures.yml
          tags: tickets

        - name: Retire the BMCs' events from before a repair
          gpufleet.cluster.fleet_heal:
            step: prepare
            notes: "{{ _heal.notes }}"
          tags: repair

    - name: Begin the sweep
      ansible.builtin.import_tasks: tasks/sweep_gather.yml
      tags: repair

- name: Ask the rest, and report their health
  hosts: "{{ '_health_next' if '_health_next' in groups else 'localhost,all' }}"
  gather_facts: false
  strategy: linear
  tags: repair
  tasks:
    - name: Complete the sweep
      ansible.builtin.import_tasks: tasks/sweep_ask.yml

    # A full disk must not keep a faulty node in service.
    - name: Print the table and write the reports  # noqa: run-once[task] ignore-errors
      gpufleet.cluster.fleet_health:
        step: report
        sweep: "{{ _sweep.sweep }}"
        write_files: "{{ not ansible_check_mode }}"
      run_once: true
      delegate_to: localhost
      become: false
      ignore_errors: true
      register: _report

    - name: Tell Prometheus
      ansible.builtin.import_tasks: tasks/export_metrics.yml
      vars:
        _metrics: "{{ _report.metrics | default('') }}"

- name: Take faulty hosts out
  hosts: &the_pass "{{ '_heal_pass' if '_heal_pass' in groups else '!all' }}"
  gather_facts: false
  tags: repair
  vars_files: vars/scheduler.yml
  tasks:
    - name: Decide
      ansible.builtin.import_tasks: tasks/heal_decide.yml
      vars:
        _heal_round: evidence

- name: Save the evidence
  hosts: "{{ '_heal_evidence' if '_heal_evidence' in groups else '!all' }}"
  gather_facts: false
  strategy: linear
  tags: repair
  tasks:
    - name: Work
      ansible.builtin.import_tasks: tasks/heal_work.yml

- name: Choose fixes and retests
  hosts: *the_pass
  gather_facts: false
  tags: repair
  vars_files: vars/scheduler.yml
  tasks:
    - name: Decide
      ansible.builtin.import_tasks: tasks/heal_decide.yml
      vars:
        _heal_round: fixes
      when: _heal_decided.open_cases | default(0) > 0

- name: Fix and retest
  hosts: "{{ '_heal_fixes' if '_heal_fixes' in groups else '!all' }}"
  gather_facts: false
  strategy: linear
  tags: repair
  tasks:
    - name: Work
      ansible.builtin.import_tasks: tasks/heal_work.yml

- name: End the pass
  hosts: *the_pass
  gather_facts: false
  vars_files: [vars/fabric.yml, vars/scheduler.yml]
  tasks:
    - name: Finish the open cases' work
      delegate_to: localhost
      become: false
      tags: repair
      block:
        - name: Deal with links, and return the hosts that have passed
          ansible.builtin.include_tasks: tasks/heal_finish.yml
          when: _heal_decided.open_cases | default(0) > 0

    - name: Tell people
      ansible.builtin.import_tasks: tasks/heal_tickets.yml
      tags: tickets

    - name: Give the account
      delegate_to: localhost
      become: false
      tags: always
      vars:
        _heal_report: "{{ hostvars[groups._health_next[0]]._report | default({}) if '_health_next' in groups else {} }}"
      block:
        - name: Say what was done, and what waits
          gpufleet.cluster.fleet_heal:
            step: end
            notes: "{{ _heal.notes }}"
          register: _heal_account

        - name: Show the state of repair
          ansible.builtin.import_tasks: tasks/repair_page.yml
          when: _heal.acting

        - name: Hand the summaries to later jobs of a workflow
          ansible.builtin.set_stats:
            data:
              gpufleet_health: "{{ _heal_report.summary | default({}) }}"
              gpufleet_heal: "{{ _heal_account.summary }}"
            aggregate: false

        - name: Fail if a person must look
          ansible.builtin.fail:
            msg: "{{ _failures | join(' ') }}"
          vars:
            _tasks: ["{{ _heal_report }}", "{{ _tickets | default({}) }}", "{{ _digest | default({}) }}"]
            _failures: "{{ ([_heal_account.failure] + _tasks | select('failed') | map(attribute='msg') | list) | select | list }}"
          when: _failures | length > 0
