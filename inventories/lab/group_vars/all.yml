---
# The lab's addresses exist only inside its network namespace: use this inventory through `lab/ctl run`.
lab_dir: "{{ lookup('ansible.builtin.env', 'GPUFLEET_LAB_DIR', default=undef('Run this through lab/ctl run.')) }}"
lab_packages: http://10.77.0.1:8080

gpufleet_state_dir: "{{ lab_dir }}/state"

ansible_user: ubuntu
ansible_ssh_private_key_file: "{{ lab_dir }}/id_ed25519"
ansible_ssh_common_args: >-
  -o UserKnownHostsFile={{ gpufleet_state_dir }}/known_hosts
  -o StrictHostKeyChecking=yes

bmc_username: root
bmc_password_secret: lab-bmc-secret-from-which-passwords-are-derived
bmc_lease_files: ["{{ lab_dir }}/dhcpd.leases"]
bmc_pin_new_certs: true

maas_url: http://10.77.0.1:5240/MAAS
maas_api_key: labconsumer:labtoken:lab-maas-secret
os_distro_series: bookworm
os_root_disk: {model: Dell BOSS*}

os_ntp_servers: [10.77.0.1]
gpu_driver_repository_url: "{{ lab_packages }}/nvidia/cuda"
gpu_driver_container_toolkit_url: "{{ lab_packages }}/nvidia/libnvidia-container"
infiniband_doca_url: "{{ lab_packages }}/nvidia/doca"
registry_mirror_upstreams:
  - {name: docker.io, url: "http://10.77.0.1:5000"}
registry_mirror_min_free: 100M

# The lab's servers boot in seconds.
bmc_timeout: 10
gpufleet_poll_interval: 1
gpufleet_stagger_interval: 1
firmware_timeout: 180
firmware_settle_timeout: 30
bios_timeout: 180
os_deploy_timeout: 180
os_boot_timeout: 120
reboot_timeout: 180
accept_poll_interval: 2
accept_retest_wait: 600
observability_scrape_interval: 5s
observability_alertmanager_config:
  route: {group_wait: 1s, group_interval: 2s}
  receivers:
    - name: on_call
      webhook_configs: [{url: "http://10.77.0.1:9095/"}]
