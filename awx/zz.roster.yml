---
# Copy this into the inventory's directory. Its name must sort last there.
plugin: gpufleet.cluster.roster
