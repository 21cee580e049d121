---
- name: See that the BMC has a virtual CD drive
  gpufleet.cluster.bmc_media:
    state: ejected
  delegate_to: "{{ _first_server_delegate }}"
  check_mode: true
  diff: false
  register: _first_server_step
  changed_when: false
  failed_when: _first_server_step_failed

- name: Refuse a BMC that cannot boot from it
  ansible.builtin.fail:
    msg: This iDRAC cannot be told to boot from its virtual CD over Redfish. Update it to 6.00 or newer, then run again.
  when: _first_server_step.hosts[inventory_hostname].boot_device is none

- name: Download Ubuntu's image
  ansible.builtin.get_url:
    url: "{{ first_server_iso }}"
    checksum: sha256:{{ first_server_iso_sha256 }}
    dest: "{{ _first_server_plan.download }}"
    mode: "0644"
    timeout: 60
  delegate_to: localhost
  timeout: 14400
  # Its messages quote the URL.
  no_log: "{{ first_server_iso is search('[@?]') }}"
  when: "'://' in first_server_iso and not ansible_check_mode"
  register: _first_server_download
  ignore_errors: true

- name: Say what to do about a download that failed
  ansible.builtin.fail:
    msg: >-
      Ubuntu's image was not downloaded, or has another checksum. Set first_server_iso to a URL that the controller
      reaches, or to a path there, and first_server_iso_sha256 to that image's checksum.
  when: _first_server_download is failed

- name: Build the medium
  gpufleet.cluster.first_server_medium:
    state: built
    settings: "{{ _first_server_settings }}"

- name: Copy the medium to the web server
  ansible.builtin.copy:
    src: "{{ _first_server_plan.medium }}"
    dest: "{{ first_server_web_dir }}/{{ _first_server_file }}"
    mode: "0644"
    # Otherwise Ansible reads all of it into memory, to see whether it is a vault.
    decrypt: false
  delegate_to: "{{ first_server_web_host }}"
  diff: false
  when: first_server_web_url | length > 0 and not ansible_check_mode
