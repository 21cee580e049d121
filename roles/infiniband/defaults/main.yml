---
infiniband_enabled: "{{ infiniband_adapters | length > 0 or _infiniband_profile.fabric.kind in ['roce', 'efa'] }}"
infiniband_adapters: "{{ _infiniband_profile.fabric.adapters }}"

infiniband_stack: inbox
infiniband_doca_version: 3.1.0
infiniband_doca_url: https://linux.mellanox.com/public/repo/doca
infiniband_doca_distribution: ""
infiniband_doca_packages: [doca-ofed]

infiniband_ipoib_subnets: []
infiniband_ipoib_host_number: "{{ ansible_host | default(inventory_hostname) }}"
infiniband_gpudirect: dmabuf
infiniband_disable_acs: true
infiniband_nccl_settings: {}

infiniband_roce_enabled: true

infiniband_efa_url: https://efa-installer.amazonaws.com
infiniband_efa_version: 1.49.0
infiniband_efa_checksum: sha256:cf2e9281a2328a243c76f911a490faed43ca0fecfe4733c25e34b2e92a32c309
infiniband_efa_huge_pages: 5128

infiniband_firmware_images: []
infiniband_firmware_batch_size: 32
infiniband_adapter_settings: "{{ _infiniband_profile.fabric.adapter_settings }}"

infiniband_manager_enabled: true
infiniband_manager: "{{ 'ufm' if 'ufm' in group_names else 'opensm' }}"
infiniband_manager_adapter: ""
infiniband_manager_roots: []
infiniband_manager_timeout: 600
infiniband_opensm_priority: "{{ [15 - _infiniband_opensm_place | int, 0] | max }}"
infiniband_opensm_routing: ftree
infiniband_opensm_settings: {}
infiniband_ufm_image: mellanox/ufm-enterprise:latest
infiniband_ufm_license: ""
infiniband_ufm_routing: ar_ftree
