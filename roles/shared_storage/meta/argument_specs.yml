---
argument_specs:
  main:
    short_description: Mount NFS and Lustre filesystems
    description:
      - Installs the clients, and mounts each filesystem now and at every boot. The node's checks then require it.
      - C(site.yml) applies it to each host that has O(shared_storage_mounts). It sets up no server.
    options:
      shared_storage_mounts:
        description: The filesystems, as for the option C(mounts) of M(gpufleet.cluster.shared_mounts).
        type: list
        elements: dict
        default: []
      shared_storage_timeout:
        description: Seconds for each mount and unmount.
        type: int
        default: 150
      shared_storage_lustre_packages:
        description:
          - By default C(lustre-client-utils), and the C(lustre-client-modules) of the running kernel.
          - Make it an empty list if the client is installed by other means.
        type: raw
      shared_storage_lustre_repositories:
        description: Where those come from, as for the option C(repositories) of M(gpufleet.cluster.host_component).
        type: list
        elements: dict
        default: []
      shared_storage_lnet_networks:
        description:
          - LNet's networks and their interfaces, such as V(o2ib(ib0\)). Without it, LNet uses TCP on one interface.
          - Once LNet is loaded, a change takes a reboot.
        type: str
        default: ""
