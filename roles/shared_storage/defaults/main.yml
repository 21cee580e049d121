---
shared_storage_mounts: []
shared_storage_timeout: 150

shared_storage_lustre_packages: null
shared_storage_lustre_repositories: []
shared_storage_lnet_networks: ""
