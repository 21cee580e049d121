---
# Host keys and pinned certificates are kept here. Back it up, and keep it out of git.
gpufleet_state_dir: ~/.local/state/gpufleet

# SSH. MAAS puts its user's keys on the account `ubuntu`.
ansible_user: ubuntu
# ansible_ssh_private_key_file: ~/.ssh/cluster  # If it is not your usual key.
ansible_ssh_common_args: >-
  -o 'UserKnownHostsFile={{ gpufleet_state_dir | expanduser }}/known_hosts ~/.ssh/known_hosts'
  -o StrictHostKeyChecking=yes

# BMCs. Their factory certificates are self-signed: pin them by running once with -e bmc_pin_new_certs=true.
bmc_username: root
bmc_password: "{{ vault_bmc_password }}"  # The factory's, for the servers that have none in the sheet.
bmc_password_secret: "{{ vault_bmc_password_secret }}"  # Each BMC gets a password of its own, derived from this.
# If the sheet has only the BMCs' MAC addresses: see docs/bmc-access.md.
# bmc_lease_files: [/var/snap/maas/common/maas/dhcp/dhcpd.leases]
# bmc_delegate_to: head01  # If only that host reaches the BMCs. It needs the Python package redfish.

# MAAS. Remove these two if every server has its OS already.
maas_url: http://192.0.2.5:5240/MAAS
maas_api_key: "{{ vault_maas_api_key }}"
os_distro_series: jammy  # Or noble. MAAS must have its image.
# The one disk that is wiped. Without this, MAAS may choose a data drive.
os_root_disk: {model: "*BOSS*"}

# The InfiniBand fabric, for fabric.yml and health.yml. With a host in the group opensm, UFM's lines are not needed.
# ufm_url: https://192.0.2.6
# ufm_token: "{{ vault_ufm_token }}"
# ufm_ca_path: "{{ inventory_dir }}/ufm.pem"  # UFM's own certificate, while that is self-signed.
# fabric_plan: "{{ inventory_dir }}/cabling.xlsx"
# fabric_switch_sheet: "{{ inventory_dir }}/switches.csv"

# Self-repair. heal.yml only reports until ledger.yml has run and these are switched on, best one by one.
# gpufleet_scheduler: slurm  # Yours, with its commands on the head node. slurm_install: true sets one up.
# heal_tickets: true
# heal_drain: true
# heal_requeue: true
# heal_reboot: true
# heal_isolate: true
# heal_verify: true
# status_hosts_needed: 496  # Beyond that, hosts are spares.
# ledger_url: "{{ vault_ledger_url }}"  # PostgreSQL, for AWX or several controllers.
# tickets_token: "{{ vault_tickets_token }}"  # With the rest of docs/tickets.md. Otherwise tickets are files.

# Who hears of an alert. Without this, nobody does.
# observability_alertmanager_config:
#   receivers:
#     - name: on_call
#       slack_configs:
#         - api_url: "{{ vault_slack_url }}"
#           text: !unsafe "{{ range .Alerts }}{{ .Annotations.summary }} {{ .Annotations.action }}\n{{ end }}"

os_ntp_servers: []
os_users: []
#   - name: researcher
#     sudo: true
#     ssh_keys:
#       - ssh-ed25519 AAAA... researcher@example.org
