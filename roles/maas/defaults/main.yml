---
maas_install: "{{ 'maas' in group_names }}"
maas_version: ""
maas_internal_url: http://{{ hostvars[inventory_hostname] | gpufleet.cluster.endpoint(5240) }}/MAAS
maas_admin_username: admin
maas_admin_email: admin@maas.invalid
maas_admin_password: null
maas_database_name: maasdb
maas_database_user: maas
maas_database_port: 5432
maas_snap_proxy: ""
maas_snap_files: []

maas_url: "{{ maas_internal_url if maas_install | bool else '' }}"
maas_api_key: null
maas_ca_path: ""
maas_validate_certs: true
maas_delegate_to: localhost

maas_images: >-
  {{ groups.gpu_nodes | default([]) | map('extract', hostvars) | map(attribute='os_distro_series', default='jammy')
     | unique | list | default(['jammy'], true) }}
maas_image_architectures: [amd64]
maas_image_source_url: ""
maas_image_timeout: 3600
maas_subnets: []
maas_machines_at_once: null
maas_ssh_keys: []
maas_settings: {}
maas_secret_settings: {}
maas_package_mirror: ""
maas_package_mirror_key: ""
maas_package_mirror_verify: true
