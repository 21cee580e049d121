---
argument_specs:
  main:
    short_description: Set up a GPU node's side of the InfiniBand fabric
    description:
      - Installs the RDMA stack, keeps the adapters' kernel names, and sets up IPoIB, GPUDirect and NCCL's defaults.
      - Brings the adapters' firmware and settings to the profile's, if there are images or settings.
      - Every change is disruptive.
    options:
      infiniband_enabled:
        description: Whether C(site.yml) runs this role. By default, if there are O(infiniband_adapters).
        type: bool
      infiniband_adapters:
        description: The compute adapters, in rail order. By default, those of the host's profile.
        type: list
        elements: str
      infiniband_stack:
        description: The distribution's RDMA packages, or NVIDIA's DOCA-OFED, which costs a reboot.
        type: str
        choices: [inbox, doca]
        default: inbox
      infiniband_doca_version:
        description: The DOCA release to install. One that is installed already is not upgraded.
        type: str
        default: 3.1.0
      infiniband_doca_url:
        description: The base of DOCA's repositories, or of a mirror.
        type: str
        default: https://linux.mellanox.com/public/repo/doca
      infiniband_doca_distribution:
        description: What the repository calls this system, such as V(ubuntu22.04). By default, it is worked out.
        type: str
        default: ""
      infiniband_doca_packages:
        description: The DOCA profile to install.
        type: list
        elements: str
        default: [doca-ofed]
      infiniband_ipoib_subnets:
        description: One subnet for each rail that is to have an IPoIB address, starting with the first.
        type: list
        elements: str
        default: []
      infiniband_ipoib_host_number:
        description: The host's number in each of them. By default, the last bits of C(ansible_host).
        type: raw
      infiniband_gpudirect:
        description: V(dmabuf) needs the open kernel modules and Linux 5.12. V(peermem) needs DOCA-OFED.
        type: str
        choices: [dmabuf, peermem]
        default: dmabuf
      infiniband_disable_acs:
        description: Turn off PCIe ACS at every boot, except in a virtual machine. Say no on a host that runs guests.
        type: bool
        default: true
      infiniband_nccl_settings:
        description: Variables for C(/etc/nccl.conf), laid over the role's own. V(null) drops one of those.
        type: dict
        default: {}
      infiniband_firmware_images:
        description:
          - The images from which adapters and transceivers get the profile's versions. Without any, none is touched.
          - By default, C(hca_firmware_images). M(gpufleet.cluster.hca_firmware) describes an entry.
        type: list
        elements: dict
      infiniband_firmware_batch_size:
        description: How many hosts are burnt and rebooted together, once the first two have shown that the images work.
        type: int
        default: 32
      infiniband_adapter_settings:
        description: Values for C(mlxconfig), by PSID. By default, the profile's C(fabric.adapter_settings).
        type: dict
