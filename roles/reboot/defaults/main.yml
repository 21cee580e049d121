---
reboot_reason: ""
reboot_timeout: 1800
