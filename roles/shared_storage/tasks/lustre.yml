---
# LNet reads this when its module is loaded.
- name: Tell LNet which interfaces to use
  gpufleet.cluster.host_component:
    name: LNet's networks
    files:
      - path: /etc/modprobe.d/gpufleet-lnet.conf
        content: |
          # Managed by gpufleet.cluster.
          options lnet networks={{ shared_storage_lnet_networks | to_json }}
    reboot_if_exists: /sys/module/lnet
  register: _shared_storage_lnet
  when: shared_storage_lnet_networks | length > 0

- name: Reboot for LNet's networks
  ansible.builtin.include_role:
    name: gpufleet.cluster.reboot
    apply:
      tags: shared_storage
  when: _shared_storage_lnet.reboot_required | default(false)

- name: Install the Lustre client
  gpufleet.cluster.host_component:
    name: Lustre client
    repositories: "{{ shared_storage_lustre_repositories }}"
    packages: "{{ _shared_storage_lustre_packages }}"
    refuse_secure_boot: "{{ not node_secure_boot_key_enrolled | default(false) | bool }}"
  register: _shared_storage_lustre
