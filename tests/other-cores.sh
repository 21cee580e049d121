#!/bin/sh
# Run the tests that go through Ansible on the oldest and the newest ansible-core, and site.yml on the lab with each.
set -eu
cannot_run=3

find_python() {
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        if "$candidate" -c '' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
}

test_core() {
    core=$1 python=$(find_python "$2")
    if [ -z "$python" ]; then
        echo "Skipped: ansible-core $core, which is tested on Python $2."
        return
    fi
    echo "ansible-core $core"
    environment=$PWD/.venv-$core
    "$python" -m venv "$environment"
    "$environment/bin/pip" install -qq --disable-pip-version-check "ansible-core~=$core.0" --requirement requirements.txt
    export GPUFLEET_ANSIBLE_BIN="$environment/bin"
    pytest --numprocesses auto -m "not slow" tests/integration
    if lab/ctl probe; then
        lab/ctl demo
    else
        [ $? = "$cannot_run" ]
        echo "Skipped: site.yml on ansible-core $core."
    fi
}

test_core 2.16 3.11
test_core 2.22 3.13
