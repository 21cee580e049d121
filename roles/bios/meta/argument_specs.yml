---
argument_specs:
  main:
    short_description: Apply each server's BIOS settings, with one reboot
    description:
      - Confirms the BMC's serial, stages the settings of the host's profile, reboots once and reads them back.
      - A server that runs an OS is rebooted from that OS, and only if the busy probe allows it.
    options:
      bios_settings:
        description: Attributes to lay over the profile's. Set it in the inventory, where the fleet task reads it.
        type: dict
        default: {}
      bios_timeout:
        description: Seconds that a server may take to apply its settings.
        type: int
        default: 2400
      bios_discard_pending:
        description: Drop somebody else's pending settings where they are in the way. Otherwise that server fails.
        type: bool
        default: false
      bios_hosts:
        description: The hosts to serve. By default, all of the play's. C(site.yml) sets this and the next two.
        type: list
        elements: str
      bios_cold_hosts:
        description: The hosts on which no OS runs. Their BMC restarts them without asking.
        type: list
        elements: str
        default: []
      bios_held_hosts:
        description: The hosts to which nothing is written, each with the reason.
        type: dict
        default: {}
