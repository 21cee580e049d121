#!/bin/sh
# See that the machine has what `make venv` and pytest need, and install it if we may. No service is left running.
# Usage: bootstrap.sh PYTHON
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "The development tools need Python 3.11 or newer. Name one: make PYTHON=python3.12 ..." >&2
    exit 1
fi

may_install() { [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; }
has_library() { "$python" -c "import ctypes; ctypes.CDLL('$1')" 2>/dev/null; }
has_postgresql() { ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; }

missing=""
"$python" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
command -v git >/dev/null || missing="$missing git"
command -v pgrep >/dev/null || missing="$missing procps"
command -v ssh >/dev/null || missing="$missing openssh-client"

if ! may_install; then
    if [ -n "$missing" ]; then
        echo "Install these first:$missing" >&2
        exit 1
    fi
    has_postgresql ||
        echo "Without the package postgresql, the tests of the ledger in PostgreSQL and of installing MAAS will skip." >&2
    exit 0
fi

# netplan's parser, which the tests unpack, loads these.
has_library libgio-2.0.so.0 || missing="$missing libglib2.0-0"
has_library libyaml-0.so.2 || missing="$missing libyaml-0-2"

if ! has_postgresql; then
    missing="$missing postgresql"
    # The tests start a server of their own. The package would make one that runs now and after every boot.
    no_server=/etc/postgresql-common/createcluster.d/gpufleet-tests.conf
    trap 'rm -f $no_server' EXIT
    mkdir -p "${no_server%/*}"
    echo "create_main_cluster = false" >$no_server
fi

if [ -n "$missing" ]; then
    apt-get update --quiet
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends $missing
fi
