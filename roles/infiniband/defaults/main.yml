---
infiniband_enabled: "{{ infiniband_adapters | length > 0 }}"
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

infiniband_firmware_images: "{{ hca_firmware_images | default([]) }}"
infiniband_firmware_batch_size: 32
infiniband_adapter_settings: "{{ _infiniband_profile.fabric.adapter_settings }}"
