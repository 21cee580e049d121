#!/bin/sh
# Managed by gpufleet.cluster.
# An nvidia-peermem that was built before OFED was installed never loads, so build NVIDIA's modules again.
set -eu

command -v dkms >/dev/null || exit 0
dkms status | sed -n 's|^\(nvidia[a-z-]*/[0-9.]*\),.*installed.*|\1|p' | sort -u | while read -r module; do
    dkms build --force "$module"
    dkms install --force "$module"
done
