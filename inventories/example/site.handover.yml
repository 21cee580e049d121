---
# The GPU nodes. Put the vendor's CSV file or workbook in the place of servers.csv, as it came, and encrypt it with
# ansible-vault if it holds passwords. docs/handover.md has the headings that are recognised.
plugin: gpufleet.cluster.handover
path: servers.csv

# For a sheet without addresses, they follow from the rack and the unit:
# host_subnet: 10.0.0.0/16
# bmc_subnet: 10.1.0.0/16
