---
argument_specs:
  main:
    short_description: Install NVIDIA's driver and what runs on it
    description:
      - The driver and Fabric Manager at one held version, the persistence daemon, the container toolkit and DCGM.
      - It reboots only if another driver or nouveau is loaded, or ECC changes. It never restarts Fabric Manager.
    options:
      gpu_driver_enabled:
        description: Whether C(site.yml) runs this role.
        type: bool
        default: true
      gpu_driver_version:
        description:
          - The full version, in quotes. Set it, so that a newer collection does not choose another.
          - NVIDIA's repository for Debian 13 begins at branch 590.
        type: str
        default: "580.95.05"
      gpu_driver_source:
        description: Whose driver packages to use. V(canonical) is for Ubuntu only.
        type: str
        choices: [nvidia, canonical]
        default: nvidia
      gpu_driver_open_modules:
        description: Use the open kernel modules, which need Turing or newer GPUs.
        type: bool
        default: true
      gpu_driver_fabric_manager:
        description: V(true), V(false), or V(auto) for the hosts that have NVSwitches on the PCI bus.
        type: raw
        default: auto
      gpu_driver_repository_url:
        description: The base of NVIDIA's CUDA repositories, or of a mirror.
        type: str
        default: https://developer.download.nvidia.com/compute/cuda/repos
      gpu_driver_repository_key:
        description: The file name of the signing key in that repository. By default, the one for this system.
        type: str
        default: ""
      gpu_driver_container_toolkit_url:
        description: The base of the container toolkit's repository, or of a mirror.
        type: str
        default: https://nvidia.github.io/libnvidia-container
      gpu_driver_container_toolkit_version:
        description: The version of its four packages.
        type: str
        default: 1.17.8-1
      gpu_driver_ecc:
        description: V(true), V(false), or V(keep) to leave it alone.
        type: raw
        default: keep
      gpu_driver_power_limit:
        description: Watts for each GPU, V(default) or V(keep).
        type: raw
        default: keep
      gpu_driver_application_clocks:
        description: Memory and graphics clocks in MHz, such as V(2619,1980), or V(max), V(default) or V(keep).
        type: str
        default: keep
