"""upgrade.yml through ansible-playbook and SSH, with the real role for the kernel and real reboots of light nodes."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Mark
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair import operator
from lab.light.cluster import running
from tests.support import firmware
from tests.support.bmc import PASSWORD, simulated_bmcs
from tests.support.playbooks import ANSIBLE_BIN, PROJECT, ansible_environment, run_ansible
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

GOOD, BAD = "6.8.0-100-generic", "6.8.0-13-generic"
# A light node has no boot loader. This one takes GRUB's default, and under BAD, Fabric Manager fails.
UPDATE_GRUB = """#!/bin/sh
grub_get_device_id() { echo disk; }
. /etc/default/grub.d/90-gpufleet-kernel.cfg
release=${GRUB_DEFAULT#gnulinux-advanced-disk>gnulinux-}
echo "${release%-advanced-disk}" >/usr/local/kernel
cat /proc/sys/kernel/random/boot_id >/usr/local/installed-in
"""
SYSTEMCTL = f"""#!/bin/sh
[ "$1" != list-units ] || exit 0
if [ -e /usr/local/kernel ] && [ "$(cat /usr/local/installed-in)" != "$(cat /proc/sys/kernel/random/boot_id)" ]; then
    rm /proc/sys/kernel/osrelease
    cat /usr/local/kernel >/proc/sys/kernel/osrelease
    [ "$(cat /usr/local/kernel)" != {BAD} ] || echo failed >/run/lab/units/nvidia-fabricmanager.service
    cat /proc/sys/kernel/random/boot_id >/usr/local/installed-in
fi
exec /usr/bin/systemctl "$@"
"""


@pytest.fixture
def cluster(tmp_path):
    with running(tmp_path, 3) as cluster:
        for name in cluster.names:
            cluster.node(name).write("/usr/local/bin/update-grub", UPDATE_GRUB, mode=0o755)
            cluster.node(name).write("/usr/local/bin/systemctl", SYSTEMCTL, mode=0o755)
        create_ledger(ledger_url(cluster))
        yield cluster


def ledger_url(cluster):
    return f"sqlite:///{cluster.directory}/state/ledger.sqlite"


def command(cluster, playbook, *arguments, **variables):
    shared = {"heal_max_out": 2, "gpufleet_stagger_interval": 0, "os_kernel_packages": ["slurmd"]}
    shared["accept_on_retest"] = False
    return ["-i", cluster.inventory, "-e", json.dumps({**shared, **variables}), PROJECT / playbook, *arguments]


def play(cluster, playbook, *arguments, **variables):
    argv = command(cluster, playbook, *arguments, **variables)
    done = run_ansible(cluster.directory.parent, "ansible-playbook", *argv, timeout=1200)
    return done.returncode, " ".join(done.stdout.split())


def upgrade(cluster, kernel, *arguments, **variables):
    return play(cluster, "upgrade.yml", *arguments, upgrade_what="kernel", os_kernel=kernel, **variables)


def boots(cluster):
    return [len(cluster.boots(name)) for name in cluster.names]


def test_check_mode_shows_the_batches_and_writes_nothing(cluster):
    status, output = upgrade(cluster, GOOD, "--check")

    assert status == 0
    assert "Canary gpu001: kernel" in output
    assert f"gpu[002-003]: kernel {cluster.node('gpu002').read('/proc/sys/kernel/osrelease').strip()} to" in output
    with open_ledger(ledger_url(cluster)) as ledger:
        assert (ledger.events(), ledger.read().subjects) == ([], {})
    assert boots(cluster) == [0, 0, 0]
    assert not any(cluster.node(name).path("/usr/local/kernel").exists() for name in cluster.names)


def test_the_first_host_cannot_stop_the_run_that_is_in_its_name(cluster):
    inventory = json.loads(cluster.inventory.read_text())
    inventory["gpu_nodes"]["hosts"]["gpu001"] |= {"ansible_connection": "misspelt", "ansible_port": "{{ undefined }}"}
    cluster.inventory.write_text(json.dumps(inventory))

    status, output = upgrade(cluster, GOOD, "--check")

    assert status == 0, output
    assert "Canary gpu002: kernel" in output


def test_it_stops_at_a_bad_canary_and_goes_on_with_a_good_kernel(cluster):
    status, output = upgrade(cluster, BAD, upgrade_check_timeout=0)
    assert (status, boots(cluster)) == (2, [1, 0, 0])
    assert "FAILED gpu001: It failed its retest." in output

    status, output = upgrade(cluster, GOOD, accept_on_retest=True, accept_retest_wait=0, gpufleet_poll_interval=2)
    assert (status, boots(cluster)) == (0, [2, 1, 1])
    assert all(cluster.node(name).path("/var/lib/gpufleet/accept/runs").exists() for name in cluster.names)
    assert "Unfinished gpu001 Rack r01 gpu[002-003]" in output
    assert "Upgraded gpu[001-003]" in output
    with open_ledger(ledger_url(cluster)) as ledger:
        books = ledger.read()
    assert (books.cases, [case.ending for past in books.past.values() for case in past]) == ({}, ["upgraded"] * 3)


def test_a_host_that_does_not_come_back_is_a_failure_on_record(cluster):
    cluster.plant("hangs-at-boot", "gpu001")

    status, output = upgrade(cluster, GOOD, "--limit", "gpu001", "-T", "2", reboot_timeout=5)

    assert status == 2
    assert "FAILED gpu001: It did not come back within 5 s" in output


def test_a_pause_that_comes_while_the_kernel_is_installed_stops_the_reboot(cluster):
    node = cluster.node("gpu001")
    node.write("/usr/local/bin/update-grub", UPDATE_GRUB + "until [ -e /usr/local/go ]; do sleep 1; done\n", mode=0o755)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(upgrade, cluster, GOOD, "--limit", "gpu001")
        try:
            wait_until(lambda: node.path("/usr/local/kernel").exists() or run.done(), "the installation", 600)
            with open_ledger(ledger_url(cluster)) as ledger, ledger.locked(60):
                ledger.write(operator.pause(ledger.read(), Mark(0, "ada", "a test")))
        finally:
            node.write("/usr/local/go", "")
    status, output = run.result()

    assert (status, boots(cluster)) == (2, [0, 0, 0])
    assert "gpu001: It was not rebooted. Everything is paused." in output


def test_a_killed_run_is_left_alone_by_a_pass_and_finished_by_the_next(cluster):
    argv = command(cluster, "upgrade.yml", "--limit", "gpu001", upgrade_what="kernel", os_kernel=GOOD)
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    environment = ansible_environment(cluster.directory.parent)
    with subprocess.Popen(
        [ANSIBLE_BIN / "ansible-playbook", *argv], env=environment, start_new_session=True, **quiet
    ) as run:
        try:
            wait_until(lambda: cluster.boots("gpu001") or run.poll() is not None, "the canary's reboot", 600)
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    usable = cluster.directory / "state/reports/usable.txt"

    assert play(cluster, "heal.yml", heal_drain=True, heal_reboot=True)[0] == 0
    assert usable.read_text().split() == ["gpu002", "gpu003"]
    assert upgrade(cluster, GOOD, "--limit", "gpu001")[0] == 0
    assert usable.read_text().split() == cluster.names


def test_firmware_is_read_from_the_bmc_and_the_adapters_before_and_after(cluster, tmp_path):
    adapter = cluster.node("gpu001").path("/sys/class/infiniband/mlx5_0")
    psid, running_on_adapters = ((adapter / file).read_text().strip() for file in ("board_id", "fw_ver"))
    image = firmware.image_entry(tmp_path, "bmc", firmware.NEW_BMC)
    versions = {"bmc": firmware.NEW_BMC, "adapter_firmware": {psid: running_on_adapters}}
    with simulated_bmcs() as start:
        bmc = start(powered_on=True, service_tag="LAB0001")
        variables = {
            "upgrade_what": "firmware",
            "bmc_address": f"127.0.0.1:{bmc.port}",
            "bmc_username": "root",
            "bmc_password": PASSWORD,
            "bmc_validate_certs": False,
            "gpufleet_profiles": {"dell_xe9680": {"extends": "dell_xe9680", "versions": versions}},
            "firmware_images": [image],
            "infiniband_firmware_images": [{"src": image["src"], "checksum": image["checksum"]}],
            "gpufleet_poll_interval": 1,
        }

        first, second = (play(cluster, "upgrade.yml", "--limit", "gpu001", **variables) for _ in range(2))

    assert (first[0], second[0], firmware.running(bmc)[0]) == (0, 0, firmware.NEW_BMC)
    assert "Upgraded gpu001" in first[1]
    assert "Current gpu001" in second[1]
