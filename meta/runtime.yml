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
  fabric:
    - fabric_burn_in
    - fabric_health
    - fabric_info
    - fabric_isolation
    - fabric_switch_names
  maas: [maas_machine, maas_machine_info]
  maas_site: [maas_config, maas_dhcp, maas_image, maas_ip_range, maas_package_repository, maas_ssh_key, maas_subnet]
  ufm:
    - ufm_alarm_info
    - ufm_event_info
    - ufm_partition
    - ufm_port
    - ufm_port_info
    - ufm_system_info

plugin_routing:
  modules:
    bmc_boot:
      action_plugin: gpufleet.cluster.bmc
    bmc_info:
      action_plugin: gpufleet.cluster.bmc
    bmc_power:
      action_plugin: gpufleet.cluster.bmc
    bmc_wait:
      action_plugin: gpufleet.cluster.bmc
    job_info:
      action_plugin: gpufleet.cluster.job
    job_launch:
      action_plugin: gpufleet.cluster.job
    maas_machine:
      action_plugin: gpufleet.cluster.maas
    maas_machine_info:
      action_plugin: gpufleet.cluster.maas
