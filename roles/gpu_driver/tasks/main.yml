---
- name: Set up NVIDIA's software
  module_defaults:
    gpufleet.cluster.host_component: &permission
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
    gpufleet.cluster.gpu_driver_packages: *permission
    gpufleet.cluster.gpu_settings: *permission
  block:
    - name: Install the driver
      ansible.builtin.import_tasks: driver.yml

    - name: Start what runs on top of the driver
      ansible.builtin.import_tasks: services.yml
      when: _gpu_driver_is_running | bool
