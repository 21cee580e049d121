---
# The sheet has only the MAC address of gpu002's BMC. Its address comes from the DHCP leases, and its PXE MAC from it.
plugin: gpufleet.cluster.handover
path: servers.csv
