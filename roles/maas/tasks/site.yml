---
# MAAS keeps its keys and prints them on request, so this one never lives only in the run.
- name: Ask MAAS for the administrator's API key
  ansible.builtin.command:
    argv: [snap, run, maas, apikey, "--username={{ maas_admin_username }}"]
  become: true
  register: _maas_own_keys
  changed_when: false
  failed_when: false
  check_mode: false
  no_log: true
  when: maas_install | bool and not maas_api_key

- name: Refuse to go on without an address and a key
  ansible.builtin.fail:
    msg: >-
      Set maas_url and maas_api_key to those of a MAAS that exists. Or put a host in the group maas, and run with the
      tag maas_install too.
  when: not maas_url or not (maas_api_key or _maas_own_keys.rc | default(1) == 0)

- name: Converge the site's objects
  delegate_to: "{{ maas_delegate_to }}"
  become: false
  module_defaults:
    group/gpufleet.cluster.maas_site:
      url: "{{ maas_url }}"
      api_key: "{{ maas_api_key or _maas_own_keys.stdout_lines | default([]) | first | default('') }}"
      ca_path: "{{ maas_ca_path or omit }}"
      validate_certs: "{{ maas_validate_certs }}"
  block:
    # A proxy among these is needed by the import. Those that name a release need the import.
    - name: Apply the settings
      gpufleet.cluster.maas_config:
        settings: "{{ maas_settings | dict2items | rejectattr('key', 'search', '_distro_series$') | items2dict }}"
        secret_settings: "{{ maas_secret_settings }}"
      when: maas_settings | length > 0 or maas_secret_settings | length > 0

    - name: Describe the subnets
      gpufleet.cluster.maas_subnet:
        cidr: "{{ item.cidr }}"
        name: "{{ item.name | default(omit) }}"
        gateway_ip: "{{ item.gateway_ip | default(omit) }}"
        dns_servers: "{{ item.dns_servers | default(omit) }}"
        fabric: "{{ item.fabric | default(omit) }}"
        vid: "{{ item.vid | default(omit) }}"
      loop: "{{ maas_subnets }}"
      loop_control:
        label: "{{ item.cidr }}"

    - name: Reserve addresses
      gpufleet.cluster.maas_ip_range:
        type: reserved
        start_ip: "{{ item.1.start_ip }}"
        end_ip: "{{ item.1.end_ip }}"
        comment: "{{ item.1.comment | default(omit) }}"
      loop: "{{ maas_subnets | subelements('reserved_ranges', skip_missing=true) }}"
      loop_control:
        label: "{{ item.1.start_ip }}"

    # Once, because a variable is worked out anew for each item of a loop, and this one reads every host.
    - name: Collect the inventory's addresses
      ansible.builtin.set_fact:
        _maas_addresses: "{{ _maas_static_addresses }}"
      when: maas_subnets | length > 0

    - name: Set addresses aside for machines that commission
      gpufleet.cluster.maas_ip_range:
        start_ip: "{{ item.dynamic_range.start_ip }}"
        end_ip: "{{ item.dynamic_range.end_ip }}"
        static_addresses: "{{ _maas_addresses }}"
        machines_at_once: "{{ omit if maas_machines_at_once is none else maas_machines_at_once }}"
      loop: "{{ maas_subnets | selectattr('dynamic_range', 'defined') }}"
      loop_control:
        label: "{{ item.cidr }}"

    - name: Add the SSH keys
      gpufleet.cluster.maas_ssh_key:
        public_keys: "{{ maas_ssh_keys }}"
      when: maas_ssh_keys | length > 0

    - name: Import the images, which can take many minutes
      gpufleet.cluster.maas_image:
        releases: "{{ maas_images + _maas_release_settings | map(attribute='value') | list }}"
        architectures: "{{ maas_image_architectures }}"
        source_url: "{{ maas_image_source_url or omit }}"
        wait_timeout: "{{ maas_image_timeout }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"

    - name: Apply the settings that name a release
      gpufleet.cluster.maas_config:
        settings: "{{ _maas_release_settings | items2dict }}"
      when: _maas_release_settings | length > 0

    - name: Point the machines at the package mirror
      gpufleet.cluster.maas_package_repository:
        repository_url: "{{ maas_package_mirror }}"
        signing_key: "{{ maas_package_mirror_key or omit }}"
        verify: "{{ maas_package_mirror_verify }}"
        releases: "{{ maas_images }}"
      when: maas_package_mirror | length > 0

    # Last, so that a server that network-boots at once finds all that it needs. Relayed subnets follow the others.
    - name: Serve DHCP
      gpufleet.cluster.maas_dhcp:
        subnet: "{{ item.cidr }}"
        state: "{{ 'present' if item.dhcp | default(true) | bool else 'absent' }}"
        primary_rack: "{{ item.primary_rack | default(omit) }}"
        secondary_rack: "{{ item.secondary_rack | default(omit) }}"
        relay_to: "{{ item.relay_to | default(omit) }}"
        allow_other_server: "{{ item.allow_other_server | default(omit) }}"
        poll_interval: "{{ gpufleet_poll_interval | default(omit) }}"
      loop: >-
        {{ maas_subnets | rejectattr('relay_to', 'defined') | list
           + maas_subnets | selectattr('relay_to', 'defined') | list }}
      loop_control:
        label: "{{ item.cidr }}"
      when: item.dynamic_range is defined or item.dhcp is defined or item.relay_to is defined

# The project's ansible.cfg hides tasks that are merely ok, so this one counts as changed when MAAS is new.
- name: Say how site.yml gets the API key
  ansible.builtin.debug:
    msg:
      - "site.yml needs these two in the inventory. The command prints the second, encrypted."
      - "maas_url: {{ maas_url }}"
      - >-
        ssh {{ ansible_user ~ '@' if ansible_user is defined else '' }}{{ ansible_host | default(inventory_hostname) }}
        sudo maas apikey --username {{ maas_admin_username | quote }} | head -n 1 | tr -d '\n'
        | ansible-vault encrypt_string --stdin-name maas_api_key
  changed_when: _maas_region | default({}) is changed
  when: not maas_api_key
