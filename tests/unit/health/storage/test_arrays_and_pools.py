import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.storage.saved import SAVED_KINDS
from tests.support.passes import (
    COULD_NOT_RUN,
    NOT_APPLICABLE,
    Passes,
    briefly,
    cuts,
    damaged,
    explain_file,
    explain_text,
)

POOL = """\
  pool: tank
 state: ONLINE
  scan: scrub in progress since Sun Jul 25 16:07:49 2021
config:

\tNAME          STATE     READ WRITE CKSUM
\ttank          ONLINE       0     0     0
\t  raidz1-0    ONLINE       0     0     0
\t    sda       ONLINE       0     0     0
\t    sdb       ONLINE       0     0     0  block size: 512B configured, 4096B native
\t  sdc         ONLINE       0     0     0
\tcache
\t  sdd         ONLINE       0     0     0
\tspares
\t  sde         AVAIL

errors: No known data errors
"""


def mdstat(first, second="1000 blocks super 1.2", third=None):
    lines = "\n      ".join(filter(None, [f"md0 : {first}", second, third]))
    return f"Personalities : [raid0] [raid1] [raid6]\n{lines}\n      \nunused devices: <none>\n"


def pool(state="ONLINE", errors="No known data errors", **rows):
    text = POOL.replace("state: ONLINE", f"state: {state}").replace("No known data errors", errors)
    for line in text.splitlines():
        name = line.split()[0] if line else ""
        if name in rows:
            text = text.replace(line, f"{line.partition(name)[0]}{name}  {rows[name]}")
    return text


DEGRADED_MIRROR = mdstat("active raid1 sdb1[1](F) sda1[0]", "1000 blocks [2/1] [U_]")
DEGRADED_POOL = pool("DEGRADED", sda="FAULTED  3  1.2K  0  too many errors")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (mdstat("active raid0 sdb[1] sda[0]"), []),
        (mdstat("active (auto-read-only) raid1 sdc[2](S) sdb[1] sda[0]", "9 blocks [2/2] [UU]", "resync=PENDING"), []),
        (mdstat("active raid1 sdb[1] sda[0]", "9 blocks [2/2] [UU]", "[=>...]  check = 9.1% (1/9)"), []),
        (DEGRADED_MIRROR, ["degraded ticket degraded"]),
        (mdstat("active raid1 sda[0]", "9 blocks [2/1] [U_]"), ["degraded ticket degraded"]),
        (mdstat("active raid1 sdc[2] sdb[1](W)(F) sda[0]", "9 blocks [2/2] [UU]"), ["degraded ticket degraded"]),
        (
            mdstat("active raid1 sdb[2] sda[0]", "9 blocks [2/1] [U_]", "[=>...]  recovery = 9.1%"),
            ["degraded watch rebuilding"],
        ),
        (mdstat("active raid6 sdb[1] sda[0]", "9 blocks level 6 [4/2] [UU__]"), ["degraded ticket degraded"]),
        (mdstat("active raid5 sdb[1] sda[0]", "9 blocks level 5 [4/2] [UU__]"), ["faulty ticket failed"]),
        (mdstat("broken raid0 sdb[1] sda[0]"), ["faulty ticket failed"]),
        (mdstat("active raid0 sdb[1](F) sda[0]"), ["faulty ticket failed"]),
        (mdstat("inactive sdb[1](S)"), ["degraded fix_config inactive"]),
        (mdstat("inactive sdb[1](S) sda[0](S)", "9 blocks super external:imsm"), NOT_APPLICABLE),
        ("Personalities : \nunused devices: <none>\n", NOT_APPLICABLE),
        (mdstat("active raid1 sdb[1] sda[0]"), [COULD_NOT_RUN]),
        ("", [COULD_NOT_RUN]),
    ],
)
def test_an_array_is_judged_by_what_it_can_still_bear(system, text, expected):
    system.write("/proc/mdstat", text)
    assert Passes(system, "md_raid")() == expected


@pytest.fixture
def zfs(system):
    system.write("/proc/spl/kstat/zfs/tank/state", "ONLINE\n")
    return Passes(system, "zfs")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (POOL, []),
        (DEGRADED_POOL, ["degraded ticket degraded"]),
        (pool("DEGRADED", sdc="DEGRADED  0  0  51  too many errors"), ["faulty ticket failed"]),
        (pool("SUSPENDED", "List of errors unavailable: pool I/O is currently suspended"), ["faulty ticket failed"]),
        (pool(sdd="UNAVAIL  0  0  0"), ["degraded ticket degraded"]),
        (pool(sde="FAULTED  corrupted data"), ["degraded ticket degraded"]),
        (pool(sde="INUSE  currently in use"), []),
        (pool(sda="ONLINE  0  0  2"), ["degraded ticket device errors"]),
        (pool(errors="3 data errors, use '-v' for a list"), ["faulty ticket data errors"]),
        (pool(errors="Permanent errors have been detected in the following files:"), ["faulty ticket data errors"]),
        (POOL + "\n" + DEGRADED_POOL, ["degraded ticket degraded"]),
        (pool(sda="PUZZLED  0  0  0"), [COULD_NOT_RUN]),
        (pool("PUZZLED"), [COULD_NOT_RUN]),
        ("", [COULD_NOT_RUN]),
        ((1, "Permission denied the ZFS utilities must be run as root."), [COULD_NOT_RUN]),
        (CommandTimeoutError("hung"), [COULD_NOT_RUN]),
    ],
    ids=lambda value: "" if not isinstance(value, list) else " and ".join(value),
)
def test_a_pool_is_judged_by_whether_replicas_cover_its_losses(system, zfs, reply, expected):
    system.install("zpool", reply)
    assert zfs() == expected


def test_a_suspended_pool_is_found_although_zpool_hangs(system, zfs):
    system.write("/proc/spl/kstat/zfs/tank/state", "SUSPENDED\n")
    system.install("zpool", CommandTimeoutError("hung"))
    assert zfs() == ["faulty ticket failed", COULD_NOT_RUN]


def test_acknowledged_device_errors_return_when_there_are_more(system, zfs):
    system.install("zpool", pool(sda="ONLINE  0  0  2"))
    zfs()
    zfs.acknowledge()
    assert zfs() == []
    system.install("zpool", pool(sda="ONLINE  0  0  3"))
    assert zfs() == ["degraded ticket device errors"]


def test_without_arrays_and_pools_no_tool_is_run(system):
    system.install("zpool")
    assert Passes(system, "zfs", "md_raid")() == NOT_APPLICABLE
    assert system.calls == []


@given(cuts(DEGRADED_POOL) | cuts(DEGRADED_MIRROR))
def test_a_loss_never_passes_for_being_cut_off(tmp_path_factory, text):
    assert explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS) != []


@given(cuts(POOL[:-2]))
def test_a_good_pool_that_is_cut_off_is_unknown(tmp_path_factory, text):
    found = explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)
    assert {finding.split()[0] for finding in found} == {"unknown"}


@given(damaged(DEGRADED_POOL, DEGRADED_MIRROR))
def test_damaged_text_crashes_nothing(tmp_path_factory, text):
    explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)


@pytest.mark.parametrize("text", [DEGRADED_POOL, DEGRADED_MIRROR], ids=["zpool", "mdstat"])
def test_a_paste_may_have_prompts_around_it(tmp_path, text):
    assert explain_text(tmp_path, f"root@gpu1:~# show\n{text}root@gpu1:~# ") == ["degraded ticket degraded"]


@pytest.mark.parametrize(
    ("name", "expected"), [("three-pools-online", []), ("spares", []), ("degraded", ["degraded ticket degraded"])]
)
def test_real_pools_get_their_verdicts(captures, name, expected):
    explanation = explain_file(captures / "node" / "zpool" / f"{name}.txt")
    assert (explanation.kinds, briefly(explanation.findings)) == (["zpool status"], expected)
