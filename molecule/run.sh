#!/bin/sh
# Run Molecule scenarios, each on a fresh lab. Molecule must run on the lab's network, so the lab is started here.
set -eu

# A directory for this checkout's tests alone, so that no other lab is stopped.
checkout=$(pwd | cksum | cut -d ' ' -f 1)
export GPUFLEET_LAB_DIR="${GPUFLEET_LAB_DIR:-/var/lib/gpufleet-lab}-test-$checkout"

cannot_run=3
lab/ctl probe || {
    status=$?
    [ "$status" = "$cannot_run" ] || exit "$status"
    echo "Skipped, because this machine cannot run the lab: the Molecule scenarios $*."
    exit 0
}

trap 'lab/ctl down' EXIT
trap 'exit 130' INT TERM

for scenario in "$@"; do
    lab/ctl down
    case $scenario in
        existing_os) lab/ctl up --preinstalled ;;
        *) lab/ctl up ;;
    esac
    lab/ctl run molecule test --scenario-name "$scenario" </dev/null
done
lab/ctl down
lab/ctl leftovers
