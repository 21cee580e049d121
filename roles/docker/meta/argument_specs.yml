---
argument_specs:
  main:
    short_description: Run Docker for GPU jobs
    description:
      - The one owner of C(/etc/docker/daemon.json). Keys that it does not set, such as C(data-root), are kept.
      - A change restarts Docker, so it is disruptive.
    options:
      docker_enabled:
        description: Whether C(site.yml) sets up Docker and NVIDIA's container toolkit, and the gate requires Docker.
        type: bool
        default: true
      docker_packages:
        description: By default, the distribution's. Nothing is installed on a host that has a Docker already.
        type: list
        elements: str
        default: []
      docker_registry_mirrors:
        description: URLs of mirrors of Docker Hub. By default, the hosts of the group C(mirrors).
        type: list
        elements: str
      docker_daemon_options:
        description: Keys to lay over the role's own. V(null) removes one.
        type: dict
        default: {}
