import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.storage.parsers.lustre import parse_targets
from tests.support.passes import COULD_NOT_RUN, NOT_APPLICABLE, Passes, damaged

ROOT = "/dev/sda2 / ext4 rw 0 0\n"
TARGETS = """\
my-data-MDT0000_UUID\tFULL
my-data-OST0000_UUID\tIDLE
my-data-OST0001_UUID\tFULL
my-data-OST000a_UUID\tDISCONN\tDEACTIVATED
"""


@pytest.fixture
def lustre(system):
    system.write("/proc/self/mounts", f"{ROOT}10.0.0.1@o2ib:/my-data /data lustre rw 0 0")
    system.install("lctl", TARGETS)
    return Passes(system, "lustre")


@pytest.mark.parametrize(
    ("mounted", "expected"),
    [
        ("filer:/p /projects nfs4 rw 0 0", []),
        ("filer:/p /projects nfs rw 0 0", []),
        ("filer:/p /projects nfs4 ro 0 0", ["faulty fix_config read-only"]),
        ("", ["faulty fix_config unmounted"]),
        ("tmpfs /projects tmpfs rw 0 0", ["faulty fix_config unmounted"]),
    ],
)
def test_what_the_role_has_mounted_is_required_without_any_setting(system, mounted, expected):
    system.write("/etc/fstab", "filer:/p /projects nfs nofail,x-gpufleet.shared 0 0\nfiler:/x /x nfs noauto 0 0\n")
    system.write("/proc/self/mounts", ROOT + mounted)
    system.install("stat", "1000 500 450 1000 900")

    assert Passes(system, "mounts")() == Passes(system, "mounts")(require={"mounts": ["/projects"]}) == expected


def test_a_mount_may_take_its_time_after_a_boot(system):
    system.write("/etc/fstab", "filer:/p /projects nfs nofail,x-gpufleet.shared 0 0\n")
    system.write("/proc/self/mounts", ROOT)
    system.write("/proc/uptime", "95.2 700.1\n")

    assert Passes(system, "mounts")() == ["unknown none starting"]


def test_idle_and_deactivated_targets_are_no_fault(lustre):
    assert lustre() == []


def test_a_lost_target_stops_jobs_only_when_it_has_outlasted_a_failover(system, lustre):
    system.install("lctl", TARGETS.replace("FULL", "CONNECTING"))
    waiting, lost = ["degraded watch reconnecting"], ["faulty reboot disconnected"]

    assert [lustre(minutes) for minutes in (1, 19, 1)] == [waiting, waiting, lost]
    assert lustre.health.findings[0].component == "my-data"
    assert "no connection to my-data-MDT0000, my-data-OST0001:" in lustre.said


def test_targets_that_fail_over_one_after_another_stop_no_job(system, lustre):
    for state in ("IDLE", "FULL", "IDLE"):
        system.install("lctl", TARGETS.replace(state, "REPLAY_WAIT"))
        assert lustre(15) == ["degraded watch reconnecting"]


@pytest.mark.parametrize("answer", ["", "my-data-OST0000_UUID", (2, "error: get_param: Permission denied")])
def test_an_answer_that_cannot_be_read_is_unknown(system, lustre, answer):
    system.install("lctl", answer)

    assert lustre() == [COULD_NOT_RUN]


@pytest.mark.parametrize("mounts", [ROOT, f"{ROOT}/dev/sdb /mnt/ost0 lustre ro 0 0"])
def test_it_does_not_apply_to_a_host_that_is_no_client(system, lustre, mounts):
    system.write("/proc/self/mounts", mounts)

    assert lustre() == NOT_APPLICABLE


@given(damaged(TARGETS))
def test_a_damaged_answer_yields_targets_or_says_why_not(text):
    try:
        outcome = parse_targets(text)
    except FleetError as error:
        outcome = str(error).startswith("lctl ")
    assert outcome
