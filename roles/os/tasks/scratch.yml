---
- name: Install the scratch volume's tools
  gpufleet.cluster.host_component:
    name: scratch tools
    packages: "{{ _os_scratch_packages[os_scratch_type] }}"
  register: _os_scratch_tools

- name: Make the scratch volume, on empty drives only
  gpufleet.cluster.scratch_volume:
    type: "{{ os_scratch_type }}"
    path: "{{ os_scratch_path }}"
    devices: "{{ os_scratch_devices }}"
  when: _os_scratch_tools.pending | length == 0 and not (ansible_check_mode and _os_scratch_tools is changed)
