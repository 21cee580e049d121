---
# Warms a dataset into the file mirror, and copies it to the nodes' scratch volumes, whole or sharded.

- name: Check what is asked for
  # Ansible skips a play without hosts, and exits with 0. The first GPU node supplies the variables.
  hosts: gpu_nodes,localhost,all
  gather_facts: false
  strategy: linear
  tags: stage_data
  tasks:
    - name: Check the variables  # noqa: run-once[task]
      gpufleet.cluster.playbook_preflight:
        playbook: stage_data
        required: [stage_data_source]
      run_once: true
      delegate_to: localhost
      become: false

- name: Stage the dataset
  hosts: gpu_nodes
  gather_facts: false
  strategy: linear
  become: true
  tags: stage_data
  vars:
    _mirrors: "{{ hostvars[groups.mirrors | sort | first].file_mirror_hosts | default(groups.mirrors) }}"
    _sharing: "{{ _stage_data_hosts if stage_data_sharded | default(false) | bool else [inventory_hostname] }}"
    _directory: "{{ stage_data_directory | default(os_scratch_path | default('/scratch') ~ '/datasets') }}"
    _name: "{{ stage_data_name | default(stage_data_source | trim('/') | basename) }}"
  tasks:
    # Not the play's hosts: a run with --limit must give a node the shard that it had.
    - name: List the nodes that share it  # noqa: run-once[task]
      ansible.builtin.set_fact:
        _stage_data_hosts: >-
          {{ query('ansible.builtin.inventory_hostnames', stage_data_hosts | default('gpu_nodes'))
             | intersect(groups.gpu_nodes) | sort }}
      run_once: true

    - name: See that there are mirrors and nodes  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: >-
          stage_data.yml needs a file mirror in the group mirrors, and a GPU node that both stage_data_hosts and
          --limit name.
      run_once: true
      when: not groups.mirrors | default([]) or not ansible_play_hosts_all | intersect(_stage_data_hosts)

    - name: Find a mirror host that answers  # noqa: run-once[task]
      ansible.builtin.ping:
      delegate_to: "{{ item }}"
      loop: "{{ _mirrors }}"
      run_once: true
      ignore_unreachable: true
      register: _pings

    - name: Warm it into the mirror  # noqa: run-once[task]
      gpufleet.cluster.dataset_warm:
        source: "{{ stage_data_source }}"
        timeout: "{{ stage_data_timeout | default(omit) }}"
      delegate_to: "{{ (_pings.results | selectattr('ping', 'defined') | map(attribute='item') | list + _mirrors)[0] }}"
      run_once: true
      register: _warmed

    - name: Copy it to the nodes
      when:
        - inventory_hostname in _stage_data_hosts
        - _warmed.manifest is not none
        - not stage_data_warm_only | default(false) | bool
      block:
        - name: Install rclone
          gpufleet.cluster.host_component:
            name: rclone
            packages: [rclone]
            unless_program: rclone
            allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
          register: _rclone

        - name: Copy, verify and publish
          gpufleet.cluster.dataset_stage:
            manifest: "{{ _warmed.manifest }}"
            path: "{{ _directory }}/{{ _name }}"
            mirrors: "{{ _mirrors }}"
            shard: "{{ _sharing.index(inventory_hostname) }}"
            shards: "{{ _sharing | length }}"
            everywhere: "{{ stage_data_everywhere | default(omit) }}"
            rate: "{{ stage_data_rate | default(omit) }}"
            min_free: "{{ stage_data_min_free | default(omit) }}"
            verify: "{{ stage_data_verify | default(omit) }}"
            timeout: "{{ stage_data_timeout | default(omit) }}"
          throttle: "{{ stage_data_wave | default(0) }}"
          when: not (ansible_check_mode and _rclone is changed)

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_stage_data
