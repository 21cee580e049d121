---
registry_mirror_upstream_url: https://registry-1.docker.io
registry_mirror_upstream_username: ""
registry_mirror_upstream_password: ""
registry_mirror_port: 5000
registry_mirror_path: /var/lib/docker-registry
