---
bios_settings: {}
bios_timeout: 2400
bios_discard_pending: false

bios_hosts: "{{ ansible_play_hosts }}"
bios_cold_hosts: []
bios_held_hosts: {}
