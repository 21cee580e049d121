---
# Wipes the OS disk of the hosts that --limit names, keeps their data drives, and brings them back into service.

- name: Reinstall the hosts that were named
  hosts: all
  gather_facts: false
  module_defaults:
    group/gpufleet.cluster.maas:
      url: "{{ maas_url | default(omit) }}"
      api_key: "{{ maas_api_key | default(omit) }}"
      ca_path: "{{ maas_ca_path | default(omit) }}"
      validate_certs: "{{ maas_validate_certs | default(omit) }}"
  tasks:
    - name: Check what was asked for  # noqa: run-once[task]
      run_once: true
      tags: always
      block:
        - name: Make sure that each host was named
          gpufleet.cluster.reimage_check:
            hosts: "{{ ansible_play_hosts_all }}"
          register: _reimage_named

        - name: Check the inventory
          gpufleet.cluster.inventory_check:
            hosts: "{{ ansible_play_hosts }}"

    # One tag for the guards and the wiping, so that no choice of tags can part them.
    - name: Reinstall
      tags: reimage
      block:
        - name: Ask the BMCs  # noqa: run-once[task]
          run_once: true
          delegate_to: "{{ bmc_delegate_to | default('localhost') }}"
          module_defaults:
            group/gpufleet.cluster.bmc:
              pin_new_certs: "{{ bmc_pin_new_certs | default(false) }}"
              repin: "{{ bmc_repin | default([]) }}"
              timeout: "{{ bmc_timeout | default(60) }}"
          block:
            - name: Follow the BMCs whose address has changed
              gpufleet.cluster.bmc_discovery:
                hosts: "{{ ansible_play_hosts }}"
              register: _reimage_discovery

            - name: Confirm each BMC's serial
              gpufleet.cluster.bmc_info:
                hosts: "{{ ansible_play_hosts | difference(_reimage_discovery.failed_hosts) }}"
                gather: []
              register: _reimage_bmcs

        - name: Ask MAAS about the machines  # noqa: run-once[task]
          gpufleet.cluster.maas_machine_info:
            hosts: "{{ ansible_play_hosts }}"
            gather: [hardware]
            to_file: true
          run_once: true
          delegate_to: "{{ maas_delegate_to | default('localhost') }}"
          register: _reimage_machines

        # After the BMCs and MAAS, so that a job has the least time in which to start unseen.
        - name: See whether the host is idle
          gpufleet.cluster.node_info:
          become: true
          timeout: 180
          register: _reimage_node

        - name: Read the serial that the OS sees
          ansible.builtin.slurp:
            src: /sys/class/dmi/id/product_serial
          become: true
          timeout: 60
          # Not every firmware has one.
          failed_when: false
          when: _reimage_node.login == 'ok'
          register: _reimage_serial

        # Or Ansible would later try to reach the new OS through its connection to the old one.
        - name: Hang up
          ansible.builtin.meta: reset_connection

        - name: Reinstall all the hosts at once  # noqa: run-once[task]
          run_once: true
          block:
            - name: Decide which hosts may be wiped
              gpufleet.cluster.reimage_plan:
                # Undefined, and so an error, if the check of --limit was skipped.
                hosts: "{{ _reimage_named.hosts }}"
                nodes: "{{ ansible_play_hosts | map('extract', hostvars, '_reimage_node') }}"
                bmcs: "{{ _reimage_bmcs | combine({'failed_hosts': _reimage_discovery.failed_hosts}, recursive=true) }}"
                maas: "{{ _reimage_machines }}"
                os_serials: "{{ dict(ansible_play_hosts | zip(_serials)) }}"
                unreachable: "{{ reimage_unreachable | default([]) }}"
                again: "{{ reimage_again | default([]) }}"
              vars:
                _serials: "{{ ansible_play_hosts | map('extract', hostvars, '_reimage_serial') }}"
              register: _reimage_plan

            - name: Wipe the OS disks and install through MAAS
              gpufleet.cluster.maas_machine:
                hosts: "{{ _reimage_plan.install_hosts }}"
                state: deployed
                replace_installations: "{{ _reimage_plan.replace_installations }}"
                keep_other_disks: true
                hwe_kernel: "{{ os_hwe_kernel | default(omit, true) }}"
                user_data: "{{ os_user_data | default(omit, true) }}"
                retries: "{{ os_deploy_retries | default(omit) }}"
                bmc_system_ids: "{{ _reimage_plan.bmc_system_ids }}"
                wait_timeout: "{{ os_deploy_timeout | default(7200) }}"
                poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
                stagger_interval: "{{ gpufleet_stagger_interval | default(omit) }}"
              delegate_to: "{{ maas_delegate_to | default('localhost') }}"
              # What is wiped and what is kept is shown without being asked for.
              diff: true
              register: _reimage_deployment

            - name: Wait for SSH and cloud-init, and replace the host keys
              gpufleet.cluster.wait_for_ssh:
                hosts: "{{ _reimage_deployment.hosts | list }}"
                new_key_hosts: "{{ _reimage_deployment.hosts | list }}"
                wait_timeout: "{{ os_boot_timeout | default(1800) }}"
                poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
              register: _reimage_arrival

            - name: Note which hosts have their new OS
              gpufleet.cluster.reimage_progress:
                hosts: "{{ _reimage_arrival.hosts | list }}"
                stage: installed

        - name: Drop the hosts that were not reinstalled
          ansible.builtin.fail:
            msg: "{{ _reimage_failures[inventory_hostname] }}"
          vars:
            _reimage_failures: >-
              {{ _reimage_plan.failed_hosts | combine(_reimage_deployment.failed_hosts, _reimage_arrival.failed_hosts) }}
          when: inventory_hostname in _reimage_failures

- name: Bring them back into service
  ansible.builtin.import_playbook: site.yml

- name: Finish
  hosts: all
  gather_facts: false
  tasks:
    - name: Note which hosts are done  # noqa: run-once[task]
      gpufleet.cluster.reimage_progress:
        hosts: "{{ ansible_play_hosts | difference(_untested) }}"
        stage: done
      vars:
        # Where the tags left out the stage accept.
        _untested: "{{ _plan.accept_hosts | default([]) | difference(_accepted.hosts | default([])) }}"
      run_once: true
      tags: gate

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_reimage
      tags: always
