#!/bin/sh
# Run Molecule scenarios, each on a fresh lab. Molecule must run on the lab's network, so the lab is started here.
set -eu

if ! lab/ctl probe; then
    echo "Skipped, because this machine cannot run the lab: the Molecule scenarios $*."
    exit 0
fi

# A directory of its own leaves a lab that `make demo KEEP=1` kept alone.
export GPUFLEET_LAB_DIR="${GPUFLEET_LAB_DIR:-/var/lib/gpufleet-lab-test}"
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
