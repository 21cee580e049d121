---
gpu_driver_enabled: true
gpu_driver_version: "580.95.05"
gpu_driver_source: nvidia
gpu_driver_open_modules: true
gpu_driver_fabric_manager: auto

gpu_driver_repository_url: https://developer.download.nvidia.com/compute/cuda/repos
gpu_driver_repository_key: ""
gpu_driver_container_toolkit_url: https://nvidia.github.io/libnvidia-container
gpu_driver_container_toolkit_version: 1.17.8-1

gpu_driver_ecc: keep
gpu_driver_power_limit: keep
gpu_driver_application_clocks: keep
