#!/bin/sh
# Managed by gpufleet.cluster.
# With ACS on, a PCIe switch sends traffic between a GPU and its adapter up through the CPU.
set -eu

for device in /sys/bus/pci/devices/*; do
    grep -qs '^0x0604' "$device/class" || continue
    bridge=${device##*/}
    # A bridge that has no ACS cannot be read.
    setpci -s "$bridge" ECAP_ACS+0x6.w >/dev/null 2>&1 || continue
    setpci -s "$bridge" ECAP_ACS+0x6.w=0000
    if [ "$(setpci -s "$bridge" ECAP_ACS+0x6.w)" != 0000 ]; then
        echo "ACS is still on for $bridge. Under Secure Boot the kernel forbids this: turn ACS off in the BIOS." >&2
        exit 1
    fi
done
