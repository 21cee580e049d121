---
# Puts container images on every mirror host and, if asked, on the nodes in waves.

- name: Check what is asked for
  # Ansible skips a play without hosts, and exits with 0.
  hosts: mirrors,localhost,all
  gather_facts: false
  strategy: linear
  tags: warm
  tasks:
    - name: Check the variables  # noqa: run-once[task]
      gpufleet.cluster.playbook_preflight:
        playbook: warm
        required: [warm_images]
        groups: [mirrors, gpu_nodes]
      run_once: true
      delegate_to: localhost
      become: false

# One play, since Ansible would end the run if every host of a play for the mirrors failed.
- name: Warm the images
  hosts: mirrors,gpu_nodes
  gather_facts: false
  strategy: linear
  become: true
  tags: warm
  tasks:
    - name: Put them on the mirror hosts
      gpufleet.cluster.image_warm:
        images: "{{ warm_images }}"
        platforms: "{{ warm_platforms | default(registry_mirror_platforms | default(omit)) }}"
        verify: "{{ warm_verify | default(omit) }}"
        timeout: "{{ warm_timeout | default(omit) }}"
      when: "'mirrors' in group_names"

    - name: Put them on the nodes
      gpufleet.cluster.image_pull:
        images: "{{ warm_images }}"
        timeout: "{{ warm_timeout | default(omit) }}"
      throttle: "{{ warm_wave | default(16) }}"
      when: "'gpu_nodes' in group_names and warm_nodes | default(false) | bool"

    - name: Sum up
      ansible.builtin.import_tasks: tasks/host_summary.yml
      vars:
        _summary_name: gpufleet_warm
