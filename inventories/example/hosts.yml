---
# One entry for each server, from the vendor's spreadsheet. Keep the quotes: without them, YAML turns some MAC
# addresses and serials into numbers.
#
# Servers that already have an OS need only ansible_host. Without bmc_address the BIOS is left alone, and without
# node_mac nothing is ever installed.

gpu_nodes:
  hosts:
    gpu001:
      ansible_host: 192.0.2.11  # MAAS gives the server this address.
      bmc_address: 198.51.100.11
      node_serial: "7XK2P31"  # On a Dell, the service tag.
      node_mac: "02:00:00:00:00:11"  # The port from which it network-boots.
      node_rack: r01
      node_unit: 1
    gpu002:
      ansible_host: 192.0.2.12
      bmc_address: 198.51.100.12
      node_serial: "7XK2P32"
      node_mac: "02:00:00:00:00:12"
      node_rack: r01
      node_unit: 7

# Runs Prometheus and Alertmanager. This one has its OS already.
head:
  hosts:
    head01:
      ansible_host: 192.0.2.10

# Runs the registry mirror. Without this group, the nodes pull from Docker Hub.
mirrors:
  hosts:
    head01:
