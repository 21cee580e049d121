---
# The servers that are not in the sheet. Keep the quotes: without them, YAML turns some MAC addresses and serials into
# numbers. One that has its OS already needs only ansible_host, and is never installed.

# Runs Prometheus and Alertmanager. If the sheet has a column Role that names it, remove this group and the next.
head:
  hosts:
    head01:
      ansible_host: 192.0.2.10

# Runs the registry mirror. Without this group, the nodes pull from the internet. With three hosts, it outlives one.
mirrors:
  hosts:
    head01:

# If the fabric has no subnet manager yet, this host gets OpenSM. For UFM, see docs/subnet-manager.md.
# opensm:
#   hosts:
#     head01:

# If there is no MAAS yet, first_server.yml installs this server, and maas.yml sets MAAS up on it. They need the
# further variables in docs/first-server.md and docs/maas-server.md.
# maas:
#   hosts:
#     maas01:
#       ansible_host: 192.0.2.5
#       bmc_address: 198.51.100.5
#       node_serial: "7XK2P30"  # On a Dell, the service tag.
#       node_mac: "02:00:00:00:00:05"  # The port that gets ansible_host.
