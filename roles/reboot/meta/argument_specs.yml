---
argument_specs:
  main:
    short_description: Reboot the hosts that need it, if no job would be hurt
    description:
      - A busy host is never rebooted, and one in service only with C(gpufleet_allow_disruption).
    options:
      reboot_reason:
        description: Reboot for this reason, even if no change has recorded the need.
        type: str
        default: ""
      reboot_timeout:
        description: Seconds that a host may take to come back.
        type: int
        default: 1800
