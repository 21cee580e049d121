#!/bin/sh
# See that the machine has what `make venv` and pytest need, and install it if we may.
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "The development tools need Python 3.11 or newer. Name one: make PYTHON=python3.12 ..." >&2
    exit 1
fi

missing=""
"$python" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
command -v git >/dev/null || missing="$missing git"
command -v pgrep >/dev/null || missing="$missing procps"
command -v ssh >/dev/null || missing="$missing openssh-client"
command -v xorriso >/dev/null || missing="$missing xorriso"

if [ -n "$missing" ]; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "Install these first:$missing" >&2
        exit 1
    fi
    apt-get update --quiet
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends $missing
fi

# Tests judge the first server's settings with netplan's parser and cloud-init's schema, and skip without them.
# They are only unpacked: installed, they would take over this machine's network at its next boot.
unpacked=.venv/unpacked
if command -v apt-get >/dev/null && [ ! -d $unpacked/usr ]; then
    mkdir -p $unpacked
    for package in cloud-init libnetplan0 libnetplan1; do
        (cd $unpacked && apt-get download --quiet $package && dpkg-deb --extract "$package"_*.deb .) >/dev/null 2>&1 || true
    done
    rm -f $unpacked/*.deb
fi
