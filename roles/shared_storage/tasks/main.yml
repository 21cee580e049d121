---
- name: Set up shared storage
  module_defaults:
    gpufleet.cluster.host_component: &permission
      allow_disruption: "{{ gpufleet_allow_disruption | default(false) }}"
    gpufleet.cluster.shared_mounts: *permission
  block:
    - name: Install the NFS client
      gpufleet.cluster.host_component:
        name: NFS client
        packages: [nfs-common]
      register: _shared_storage_nfs
      when: "'nfs' in _shared_storage_types"

    - name: Set up the Lustre client
      ansible.builtin.include_tasks: lustre.yml
      when: "'lustre' in _shared_storage_types"

    - name: Mount the filesystems
      gpufleet.cluster.shared_mounts:
        mounts: "{{ shared_storage_mounts }}"
        timeout: "{{ shared_storage_timeout }}"
      when: not (_shared_storage_nfs.pending | default([]) or _shared_storage_lustre.pending | default([]))
