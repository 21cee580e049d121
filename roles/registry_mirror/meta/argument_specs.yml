---
argument_specs:
  main:
    short_description: Run a pull-through registry for the nodes
    description:
      - It serves plain HTTP to anyone who can reach it, so private images behind its credentials are open to them too.
      - Docker uses a mirror for Docker Hub only, and goes there directly when the mirror fails.
    options:
      registry_mirror_upstream_url:
        description: The registry to mirror.
        type: str
        default: https://registry-1.docker.io
      registry_mirror_upstream_username:
        description: An account there, for its higher rate limit.
        type: str
        default: ""
      registry_mirror_upstream_password:
        description: Its password or token.
        type: str
        default: ""
      registry_mirror_port:
        description: The port to listen on. Set it for all hosts, since the nodes' Docker must know it.
        type: int
        default: 5000
      registry_mirror_path:
        description: Where the layers are kept.
        type: path
        default: /var/lib/docker-registry
