---
firmware_images: []
firmware_batch_size: 16
firmware_canary_count: 1
firmware_max_failures: 2
firmware_forget_failures: false
firmware_repin_after_update: false
firmware_timeout: 7200
firmware_settle_timeout: 600

firmware_hosts: "{{ ansible_play_hosts }}"
firmware_cold_hosts: []
firmware_held_hosts: {}
