---
- name: Eject the medium
  gpufleet.cluster.bmc_media:
    state: ejected
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

# Some BMCs keep an override that was meant for one boot.
- name: Remove the boot override
  gpufleet.cluster.bmc_boot:
    device: None
    poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
  delegate_to: "{{ _first_server_delegate }}"
  register: _first_server_step
  failed_when: _first_server_step_failed

- name: Remove the medium from the controller
  gpufleet.cluster.first_server_medium:
    state: absent

- name: Remove the medium from the web server
  ansible.builtin.file:
    path: "{{ first_server_web_dir }}/{{ _first_server_file }}"
    state: absent
  delegate_to: "{{ first_server_web_host }}"
  when: first_server_web_dir | length > 0
