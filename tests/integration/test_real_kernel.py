"""What no container can show, on two emulated guests with Debian's kernel. The tests are few, since each boots them."""

import base64
import json
import tempfile
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import CHECKS
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.levels import TESTS
from lab.vm.pair import running_guests, why_impossible
from tests.support.playbooks import PROJECT
from tests.support.vm import PATIENCE, apply_role, play
from tests.support.waiting import wait_until

# Each task takes an emulated CPU ten seconds, and containers show those before this one as well.
FROM_THE_KERNEL_SETTINGS = ("--start-at-task", "Set the kernel modules, the sysctls and the CPU governor")
OS_SETTINGS = {
    "os_disable_swap": False,
    "os_scratch_type": "mdraid",
    "os_kernel_modules": ["nf_conntrack"],
    # The first exists only once that module is loaded, and the second only on a host that has that interface.
    "os_sysctls": {"net.netfilter.nf_conntrack_max": 123456, "net.ipv4.conf.ib0.arp_ignore": 1},
}
SYSCTLS = {"net.netfilter.nf_conntrack_max": 123456, "net.core.somaxconn": 65535, "vm.max_map_count": 1048576}
XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."


@pytest.fixture
def guests():
    if why := why_impossible():
        pytest.skip(why)
    # pytest's own directory is too long for SSH's sockets.
    with tempfile.TemporaryDirectory(prefix="gpufleet-vm-") as directory, running_guests(Path(directory)) as running:
        yield running


@pytest.mark.slow
def test_the_pair_test_the_os_role_and_the_follower_work_on_a_real_kernel(guests, program):
    the_pair_test_measures_a_soft_roce_rail(guests)
    a_sysctl_that_the_kernel_lacks_is_refused(guests[0])
    the_os_role_sets_the_kernel_up_once_and_for_good(guests[0])
    the_follower_publishes_what_reaches_the_kernel_log(guests[0], program)


@pytest.mark.slow
def test_nfs_is_mounted_for_good_and_its_checks_follow_the_server(guests, program):
    client, server = guests
    share = {"path": "/projects", "source": f"{server.address}:/srv/projects"}
    server.run("mkdir -p /srv/projects && echo shared >/srv/projects/file")
    server.run(f"echo '/srv/projects {client.address}(rw,no_subtree_check,no_root_squash)' >/etc/exports")
    server.run("printf '[nfsd]\\ngrace-time=10\\nlease-time=10\\n' >/etc/nfs.conf && systemctl start nfs-server")
    install_program(client, program)

    def apply(*mounts, **variables):
        return apply_role(client, "shared_storage", shared_storage_mounts=mounts, **variables)

    def findings():
        thresholds = {"mounts": {"minutes": 0, "boot_minutes": 0}}
        others = [check.name for check in CHECKS if check.name != "mounts"]
        settings = json.dumps({"timeout": 20, "skip_checks": others, "thresholds": thresholds})
        client.run("mkdir -p /etc/gpufleet && cat >/etc/gpufleet/health.json", settings)
        health = json.loads(client.run("gpufleet check --json || true"))
        assert health["checks"]["ran"] == ["mounts"]
        return [finding["code"] for finding in health["findings"]]

    partly = apply({"path": "/typo", "source": f"{server.address}:/srv/porjects"}, share)
    assert "/srv/porjects cannot be mounted on /typo" in partly.output, partly
    assert (client.run("cat /projects/file"), "typo" in client.run("cat /etc/fstab")) == ("shared\n", False)

    client.reboot()
    assert (client.run("cat /projects/file"), findings()) == ("shared\n", [])
    again = apply(share)
    assert (again.status, again.recap[client.name]["changed"]) == (0, 0), again

    server.run("systemctl stop nfs-server")
    assert findings() == ["hung"]
    server.run("systemctl start nfs-server")
    wait_until(lambda: findings() == [], "the server", PATIENCE)

    client.run("systemd-run --unit=reader --working-directory=/projects sleep infinity")
    in_use = apply({**share, "options": "ro"}, gpufleet_allow_disruption=True)
    assert "/projects cannot be unmounted" in in_use.output, in_use
    client.run("systemctl stop reader && umount /projects")
    assert findings() == ["unmounted"]

    read_only = apply({**share, "options": "ro"})
    assert (read_only.status, findings()) == (0, []), read_only
    assert "Read-only file system" in client.run("touch /projects/new 2>&1 || true")

    assert apply({"path": "/projects", "state": "absent"}, gpufleet_allow_disruption=True).status == 0
    assert "projects" not in client.run("cat /etc/fstab /proc/mounts")


def install_program(guest, program):
    guest.run("base64 --decode | install /dev/stdin /usr/local/bin/gpufleet", base64.b64encode(program).decode())


def the_pair_test_measures_a_soft_roce_rail(guests):
    def packets_sent():
        return [int(guest.run("cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts")) for guest in guests]

    before = packets_sent()

    run = play(
        guests,
        PROJECT / "accept.yml",
        accept_level="standard",
        accept_skip_tests=[test for test in TESTS if test != "rdma_pair"],
        accept_test_options={"rdma_pair": {"seconds": 6}},
        accept_install_tools=False,
        accept_meet_timeout=900,
        # They precede every load, and would cost as much as all the rest. This one reads the serial.
        health_skip_checks=[check.name for check in CHECKS if check.name != "host_versions"],
        health_timeout=600,
        health_fetch_timeout=300,
    )

    assert run.status == 0, run
    (report,) = guests[0].directory.glob("state/reports/acceptance/*/acceptance.json")
    servers = json.loads(report.read_text())["servers"]
    assert {server["serial"]: server["status"] for server in servers} == {"VM00001": "passed", "VM00002": "passed"}
    for server in servers:
        readings = server["tests"]["rdma_pair"]["readings"]
        measured = {(each["metric"], each["component"]) for each in readings if each["value"] > 0}
        assert measured == {("rail_bandwidth", "rxe0"), ("rail_latency", "rxe0")}
    assert all(later > earlier + 1000 for earlier, later in zip(before, packets_sent(), strict=True))
    assert [guest.run("pgrep --list-name ib_write || true") for guest in guests] == ["", ""]


def a_sysctl_that_the_kernel_lacks_is_refused(guest):
    run = apply_role(guest, "os", *FROM_THE_KERNEL_SETTINGS, os_sysctls={"vm.swapiness": 1})

    assert run.status != 0, run
    assert "/proc/sys/vm/swapiness" in run.output


def the_os_role_sets_the_kernel_up_once_and_for_good(guest):
    def assert_is_set_up():
        assert list(map(int, guest.run(f"sysctl --values {' '.join(SYSCTLS)}").split())) == list(SYSCTLS.values())
        array = guest.run("findmnt --noheadings --types ext4 --output SOURCE /scratch").strip()
        layers = guest.run(f"lsblk --inverse --raw --noheadings --output TYPE,SERIAL {array}").split()
        assert sorted(layers) == ["disk", "disk", "gpu001-bay0", "gpu001-bay1", "raid0"]

    first = apply_role(guest, "os", *FROM_THE_KERNEL_SETTINGS, **OS_SETTINGS)
    assert first.status == 0, first
    assert_is_set_up()

    guest.run("echo kept >/scratch/checkpoint")
    guest.reboot()
    wait_until(lambda: guest.run("cat /scratch/checkpoint || true") == "kept\n", "the volume", PATIENCE, interval=1)
    assert_is_set_up()

    second = apply_role(guest, "os", *FROM_THE_KERNEL_SETTINGS, **OS_SETTINGS)
    assert (second.status, second.recap[guest.name]["changed"]) == (0, 0), second


def the_follower_publishes_what_reaches_the_kernel_log(guest, program):
    def wait_for(words):
        def is_published():
            verdict = json.loads(guest.run("cat /run/gpufleet/verdict.json || echo {}"))
            return any(words in " ".join(finding["evidence"]) for finding in verdict.get("findings", ()))

        wait_until(is_published, f"the follower to publish {words!r}", PATIENCE, interval=3)

    # The role's own unit, without its timer: so only the follower can have published anything.
    unit = (PROJECT / "roles/health/files/gpufleet-follow.service").read_text()
    install_program(guest, program)
    guest.run("cat >/etc/systemd/system/gpufleet-follow.service && systemctl start gpufleet-follow", unit)

    guest.run(f"echo '<3>{XID_79}' >/dev/kmsg")
    wait_for("fallen off the bus")

    # The first line may have been there before the follower. This one is not, and is the kernel's own.
    guest.run("echo planted | tee /sys/fs/ext4/md*/trigger_fs_error")
    wait_for("EXT4-fs error")
