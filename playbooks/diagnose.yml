---
# Gathers the evidence on a job from its nodes, and says why it crashed, hung or slowed. It changes nothing on them.

- name: Check what is asked for
  # Ansible skips a play without hosts, and exits with 0. The first GPU node supplies the variables.
  hosts: gpu_nodes,localhost,all
  gather_facts: false
  strategy: linear
  tags: diagnose
  tasks:
    - name: Check the variables  # noqa: run-once[task]
      gpufleet.cluster.playbook_preflight:
        playbook: diagnose
      run_once: true
      delegate_to: localhost
      become: false

- name: Find the job's hosts
  hosts: gpu_nodes
  gather_facts: false
  strategy: linear
  tags: diagnose
  vars_files: vars/scheduler.yml
  tasks:
    - name: Ask Slurm  # noqa: run-once[task]
      gpufleet.cluster.slurm_job_info:
        job: "{{ diagnose_job | string }}"
        hosts: "{{ ansible_play_hosts_all }}"
      run_once: true
      delegate_to: "{{ _scheduler_host }}"
      become: false
      register: _job
      when: gpufleet_scheduler | default('none') == 'slurm' and diagnose_job | default('') | string is match('[0-9_]+$')

    - name: Set them apart  # noqa: run-once[task]
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: _diagnosed
      loop: "{{ _job.hosts | default(ansible_play_hosts_all) }}"
      run_once: true
      changed_when: false

- name: Gather the evidence, and weigh it
  # Ansible skips a play without hosts, and exits with 0.
  hosts: "{{ '_diagnosed' if '_diagnosed' in groups else 'localhost,all' }}"
  gather_facts: false
  strategy: linear
  tags: diagnose
  tasks:
    - name: Refuse to diagnose on no hosts  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: None of the job's nodes is among the hosts of the group gpu_nodes that --limit leaves.
      run_once: true
      when: "'_diagnosed' not in groups"

    # A host that fails here is part of the evidence.
    - name: Ask each host  # noqa: ignore-errors
      become: true
      ignore_errors: true
      ignore_unreachable: true
      block:
        - name: Look at the job's ranks
          gpufleet.cluster.job_snapshot:
            job: "{{ diagnose_job | default('') | string or omit }}"
            files: "{{ diagnose_node_files | default(omit) }}"
            code: "{{ diagnose_code | default(omit) }}"
            image: "{{ diagnose_image | default(omit) }}"
            python: "{{ diagnose_python | default(omit) }}"
            minutes: "{{ diagnose_minutes | default(omit) }}"
            py_spy: "{{ diagnose_py_spy | default(omit) }}"
          timeout: 300
          register: _snapshot

        - name: Check the node's health
          gpufleet.cluster.node_health:
            profile: "{{ node_profile | default(none) | gpufleet.cluster.profile(gpufleet_profiles | default({})) }}"
            skip_checks: "{{ health_skip_checks | default(omit) }}"
            thresholds: "{{ health_thresholds | default(omit) }}"
            overrides: "{{ health_overrides | default(omit) }}"
            silences: "{{ health_silences | default(omit) }}"
          timeout: 300
          register: _health
          when: _snapshot is not unreachable and diagnose_checks | default(true) | bool

    - name: Weigh it  # noqa: run-once[task]
      run_once: true
      vars:
        _snapshots: "{{ ansible_play_hosts_all | map('extract', hostvars, '_snapshot') }}"
        _healths: "{{ ansible_play_hosts_all | map('extract', hostvars, '_health') }}"
        _results: "{{ dict(ansible_play_hosts_all | zip(_snapshots | zip(_healths) | map('list'))) }}"
        _answering: "{{ _results | dict2items | selectattr('value.0.snapshot', 'defined') | map(attribute='key') }}"
      block:
        - name: Read the logs
          gpufleet.cluster.job_diagnosis:
            paths: "{{ diagnose_logs | default(_job.logs | default([])) }}"
            hosts: "{{ _results }}"
            step_pattern: "{{ diagnose_step_pattern | default(omit) }}"
            expected_step_seconds: "{{ diagnose_expected_step_seconds | default(omit) }}"
            expected_rate: "{{ diagnose_expected_rate | default(omit) }}"
            checkpoint_every: "{{ diagnose_checkpoint_every | default(omit) }}"
          delegate_to: "{{ _logs_host }}"
          become: "{{ _logs_host != 'localhost' }}"
          # The job's user has chosen its log's path, and root may have no rights on a shared file system.
          become_user: "{{ diagnose_user | default(_job.user | default('root', true)) }}"
          vars:
            _logs_host: "{{ diagnose_logs_host | default((_answering | list + ['localhost']) | first) }}"
          register: _diagnosis

        - name: Print the diagnosis, and keep it with its evidence
          gpufleet.cluster.job_report:
            diagnosis: "{{ _diagnosis }}"
            hosts: "{{ _results }}"
          delegate_to: localhost
          become: false
          register: _report

        - name: Hand the diagnosis to later jobs of a workflow
          ansible.builtin.set_stats:
            data:
              gpufleet_diagnose: "{{ _report.diagnosis }}"
            aggregate: false
