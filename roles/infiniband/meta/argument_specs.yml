---
argument_specs:
  main:
    short_description: Set up a GPU node's side of the InfiniBand, RoCE or EFA fabric
    description:
      - Installs the RDMA stack, keeps the adapters' kernel names, and sets up IPoIB, GPUDirect and NCCL's defaults.
      - Brings the adapters' firmware and settings to the profile's, if there are images or settings.
      - Sets up RoCE or EFA where the profile's C(fabric.kind) says so.
      - Every change is disruptive.
    options:
      infiniband_enabled:
        description: Whether C(site.yml) runs this role. By default, for O(infiniband_adapters), RoCE or EFA.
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
        description: One subnet for each rail that is to have an IPoIB address, starting with the first. Not for RoCE.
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
      infiniband_roce_enabled:
        description: Give a RoCE host its profile's C(fabric.roce) and C(fabric.mtu). Say no if the provider sets them.
        type: bool
        default: true
      infiniband_efa_url:
        description: Where AWS's EFA installers are, or a mirror.
        type: str
        default: https://efa-installer.amazonaws.com
      infiniband_efa_version:
        description: The EFA installer's version. Another needs its own O(infiniband_efa_checksum).
        type: str
        default: 1.49.0
      infiniband_efa_checksum:
        description: The checksum of that installer's archive.
        type: str
        default: sha256:cf2e9281a2328a243c76f911a490faed43ca0fecfe4733c25e34b2e92a32c309
      infiniband_efa_huge_pages:
        description: The least number of huge pages of 2 MiB on an EFA host.
        type: int
        default: 5128
      infiniband_firmware_images:
        description:
          - The images from which adapters and transceivers get the profile's versions. Without any, none is touched.
          - M(gpufleet.cluster.hca_firmware) describes an entry.
        type: list
        elements: dict
        default: []
      infiniband_firmware_batch_size:
        description: How many hosts are burnt and rebooted together, once the first two have shown that the images work.
        type: int
        default: 32
      infiniband_adapter_settings:
        description: Values for C(mlxconfig), by PSID. By default, the profile's C(fabric.adapter_settings).
        type: dict

  manager:
    short_description: Run the fabric's subnet manager, OpenSM or UFM
    description:
      - Installs the RDMA stack that C(infiniband_stack) names, and the manager, with fat-tree routing and its roots.
      - Starting or restarting a manager is disruptive, except on a fabric that has had none.
    options:
      infiniband_manager_enabled:
        description: Say no for a manager that is set up by other means, such as a pair of UFMs.
        type: bool
        default: true
      infiniband_manager:
        description: Which manager to run. By default, UFM in the group C(ufm), and else OpenSM.
        type: str
        choices: [opensm, ufm]
      infiniband_manager_adapter:
        description: The adapter that the manager uses. It is needed if more than one has an InfiniBand link.
        type: str
        default: ""
      infiniband_manager_roots:
        description: The GUIDs of the root switches, in quotes. By default, the top tier is discovered.
        type: list
        elements: raw
        default: []
      infiniband_manager_timeout:
        description: Seconds for a discovery, and for the manager to route the fabric.
        type: float
        default: 600
      infiniband_opensm_priority:
        description: From 0 to 15. The highest is the master. By default, 15 for the first of the group, and so on down.
        type: int
      infiniband_opensm_routing:
        description: OpenSM's routing engine.
        type: str
        default: ftree
      infiniband_opensm_settings:
        description: Options for OpenSM, laid over the role's own. V(null) drops one of those.
        type: dict
        default: {}
      infiniband_ufm_image:
        description: The image from which UFM is installed. One that is installed already is not upgraded.
        type: str
        default: mellanox/ufm-enterprise:latest
      infiniband_ufm_license:
        description: NVIDIA's licence file, on the controller. C(site.yml) takes it as leave to manage this UFM.
        type: str
        default: ""
      infiniband_ufm_routing:
        description: The routing engine of UFM's subnet manager.
        type: str
        default: ar_ftree
