---
- name: Install the adapters' tools
  gpufleet.cluster.host_component:
    name: adapter tools
    packages: [mstflint]
    unless_program: flint
    disruptive: false
  register: _infiniband_tools

- name: Update the firmware
  when: _infiniband_updates_firmware | bool and _infiniband_has_tools | bool
  module_defaults:
    gpufleet.cluster.hca_firmware:
      images: "{{ infiniband_firmware_images }}"
      adapter_versions: "{{ _infiniband_profile.versions.adapter_firmware }}"
      transceiver_versions: "{{ _infiniband_profile.versions.transceiver_firmware }}"
      batch_size: "{{ infiniband_firmware_batch_size }}"
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  block:
    - name: See which firmware is due
      gpufleet.cluster.hca_firmware:
        plan_only: true
      register: _infiniband_firmware_plan

    - name: Go through the hosts on which some is
      ansible.builtin.include_tasks: firmware_batches.yml
      when: _infiniband_firmware_plan.due

# After the firmware, which may bring new settings.
- name: Set the adapters' settings
  when: infiniband_adapter_settings | length > 0 and _infiniband_has_tools | bool
  module_defaults:
    gpufleet.cluster.hca_config:
      settings: "{{ infiniband_adapter_settings }}"
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
  block:
    - name: Store the adapters' settings
      gpufleet.cluster.hca_config:
      register: _infiniband_settings

    # The second time is for settings that only the first reboot makes appear.
    - name: Put the settings to use
      ansible.builtin.include_tasks: settings_reboot.yml
      loop: "{{ [1, 2] if _infiniband_settings.deferred else [1] }}"
      loop_control:
        loop_var: _infiniband_round
      when: _infiniband_settings.reboot_required
