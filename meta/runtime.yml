---
requires_ansible: ">=2.16.0"

action_groups:
  bmc:
    - bmc_account
    - bmc_bios
    - bmc_boot
    - bmc_clock
    - bmc_discovery
    - bmc_firmware
    - bmc_health
    - bmc_info
    - bmc_media
    - bmc_power
    - bmc_wait
  maas: [maas_machine, maas_machine_info]
  maas_site: [maas_config, maas_dhcp, maas_image, maas_ip_range, maas_package_repository, maas_ssh_key, maas_subnet]

plugin_routing:
  modules:
    bmc_boot:
      action_plugin: gpufleet.cluster.bmc
    bmc_clock:
      action_plugin: gpufleet.cluster.bmc
    bmc_info:
      action_plugin: gpufleet.cluster.bmc
    bmc_power:
      action_plugin: gpufleet.cluster.bmc
    bmc_wait:
      action_plugin: gpufleet.cluster.bmc
    maas_machine:
      action_plugin: gpufleet.cluster.maas
    maas_machine_info:
      action_plugin: gpufleet.cluster.maas
