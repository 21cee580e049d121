---
docker_enabled: true
docker_packages: []
docker_registry_mirrors: "{{ _docker_inventory_mirrors }}"
docker_daemon_options: {}
