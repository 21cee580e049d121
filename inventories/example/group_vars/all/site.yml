---
# Host keys and pinned certificates are kept here. Back it up, and keep it out of git.
gpufleet_state_dir: ~/.local/state/gpufleet

# SSH. MAAS puts its user's keys on the account `ubuntu`.
ansible_user: ubuntu
ansible_ssh_common_args: >-
  -o 'UserKnownHostsFile={{ gpufleet_state_dir }}/known_hosts ~/.ssh/known_hosts'
  -o StrictHostKeyChecking=yes

# BMCs. Their factory certificates are self-signed: pin them by running once with -e bmc_pin_new_certs=true.
bmc_username: root
bmc_password: "{{ vault_bmc_password }}"  # The factory's, for the servers that have none in the sheet.
bmc_password_secret: "{{ vault_bmc_password_secret }}"  # Each BMC gets a password of its own, derived from this.
# bmc_delegate_to: head01  # If only that host reaches the BMCs. It needs the Python package redfish.

# MAAS. Remove these two if every server has its OS already.
maas_url: http://192.0.2.5:5240/MAAS
maas_api_key: "{{ vault_maas_api_key }}"
# The one disk that is wiped. Without this, MAAS may choose a data drive.
os_root_disk: {model: "*BOSS*"}

os_ntp_servers: []
os_users: []
#   - name: researcher
#     sudo: true
#     ssh_keys:
#       - ssh-ed25519 AAAA... researcher@example.org
