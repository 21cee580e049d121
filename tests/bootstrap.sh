#!/bin/sh
# See that the machine has what `make venv` and pytest need, and install it if we may. No service is left running.
# Usage: bootstrap.sh PYTHON
set -eu
python=$1

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "The development tools need Python 3.11 or newer. Name one: make PYTHON=python3.12 ..." >&2
    exit 1
fi

has_apt() { command -v apt-get >/dev/null; }
may_install() { [ "$(id -u)" = 0 ] && has_apt; }
has_library() { "$python" -c "import ctypes; ctypes.CDLL('$1')" 2>/dev/null; }
exists() { [ -e "$1" ]; }

install_packages() {
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends "$@"
}

missing=""
"$python" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
command -v git >/dev/null || missing="$missing git"
command -v pgrep >/dev/null || missing="$missing procps"
command -v ssh >/dev/null || missing="$missing openssh-client"
if may_install; then
    # netplan's parser loads these.
    has_library libgio-2.0.so.0 || missing="$missing libglib2.0-0"
    has_library libyaml-0.so.2 || missing="$missing libyaml-0-2"
fi

if [ -n "$missing" ]; then
    if ! may_install; then
        echo "Install these first:$missing" >&2
        exit 1
    fi
    # shellcheck disable=SC2086
    install_packages $missing
fi

# Tests judge the first server's settings with netplan's parser and cloud-init's schema. They are only unpacked:
# installed, cloud-init would take over this machine's network at its next boot.
unpacked=.venv/unpacked
# An interrupted run may have left half of them.
rm -rf $unpacked/lists

# With lists of its own, apt needs no root.
own_apt() {
    (cd $unpacked && apt-get -oDir::State::Lists="$PWD/lists" -oDir::Cache="$PWD/lists" "$@") >/dev/null 2>&1
}

# The first of these packages that the system offers.
unpack() {
    if [ ! -d $unpacked/lists ]; then
        mkdir -p $unpacked/lists/partial
        own_apt update || echo "apt-get update has failed." >&2
    fi
    for package in "$@"; do
        if own_apt download "$package"; then
            dpkg-deb --extract $unpacked/"$package"_*.deb $unpacked
            rm $unpacked/"$package"_*.deb
            return
        fi
    done
    echo "apt cannot download $*, so a few tests of the first server will skip." >&2
}

exists $unpacked/usr/lib/*/libnetplan.so.* || unpack libnetplan1 libnetplan0
exists $unpacked/usr/lib/python3/dist-packages/cloudinit || unpack cloud-init-base cloud-init

# xorriso makes its medium. Unpacked, it needs no root.
command -v xorriso >/dev/null || {
    unpack xorriso
    for library in libisoburn1 libisofs6 libburn4 libjte2 libreadline8; do
        unpack "${library}t64" $library
    done
    if exists $unpacked/usr/bin/xorriso; then
        mkdir -p .venv/bin
        libraries=$(dirname "$PWD"/$unpacked/usr/lib/*/libisoburn.so.1)
        printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$libraries" "$PWD/$unpacked/usr/bin/xorriso" >.venv/bin/xorriso
        chmod +x .venv/bin/xorriso
        .venv/bin/xorriso -version >/dev/null 2>&1 || rm .venv/bin/xorriso
    fi
}
rm -rf $unpacked/lists

if ! exists /usr/lib/postgresql/*/bin/initdb; then
    if ! may_install; then
        echo "Without the package postgresql, the tests of the ledger in PostgreSQL and of installing MAAS will skip." >&2
        exit 0
    fi
    # The tests start a server of their own. The package would make one that runs now and after every boot.
    no_server=/etc/postgresql-common/createcluster.d/gpufleet-tests.conf
    trap 'rm -f $no_server' EXIT
    mkdir -p "${no_server%/*}"
    echo "create_main_cluster = false" >$no_server
    install_packages postgresql
fi
