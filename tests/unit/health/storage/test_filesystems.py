import threading

import pytest
from hypothesis import given

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.storage.saved import SAVED_KINDS
from tests.support.passes import COULD_NOT_RUN, NOT_APPLICABLE, UNREADABLE, Passes, damaged, explain_text

MOUNTS = r"""/dev/sda2 / ext4 rw,relatime 0 0
/dev/sda2 /var/lib/bound ext4 rw,relatime 0 0
/dev/sda1 /boot/efi vfat rw 0 0
/dev/md127 /my\040scratch xfs rw 0 0
/dev/loop0 /snap/core squashfs ro 0 0
/dev/loop1 /mnt/image ext4 ro 0 0
/dev/loop2 /mnt/overlay-image ext3 rw 0 0
tank/docker/3f9a /var/lib/docker/zfs/graph/3f9a zfs rw 0 0
/dev/rbd0 /var/lib/kubelet/pods/7c1e/volumes/kubernetes.io~csi/pvc-1/mount ext4 rw 0 0
overlay /var/lib/docker/overlay2/1/merged overlay rw 0 0
fusectl /sys/fs/fuse/connections fusectl rw 0 0
systemd-1 /home autofs rw,direct 0 0
filer:/home /home nfs4 rw 0 0
10.0.0.1@o2ib:/data /data lustre ro 0 0
auto.projects /projects autofs rw,indirect 0 0
systemd-1 /archive autofs rw,direct 0 0
bucket /bucket fuse.s3fs rw,user_id=0,group_id=0,allow_other 0 0
ann@far: /home/ann/far fuse.sshfs rw,user_id=1000,group_id=1000 0 0
"""
HALF_FULL = "1000 500 450 1000 900"
HANGS = CommandTimeoutError("hung")
DF = """\
$ df -h
Filesystem      Size  Used Avail Use% Mounted on
tmpfs           202G  202G     0 100% /dev/shm
efivarfs        304K  299K     0 100% /sys/firmware/efi/efivars
/dev/mapper/a--very--long--volume--name
                1.8T  700G  1.0T  41% /
/dev/loop0       64M   64M     0 100% /snap/core20/2105
filer:/home      90T   89T  1.0T  99% /home
tank/scratch     14T  1.4T   13T  10% /my scratch
"""


def error(reason):
    return 1, f"stat: cannot read file system information for '/x': {reason}"


def answer(system, by_path):
    system.install("stat", lambda arguments: by_path.get(arguments[-1], HALF_FULL))


@pytest.fixture(autouse=True)
def mounted(system):
    system.write("/proc/self/mounts", MOUNTS)
    answer(system, {"/boot/efi": "1000 990 990 0 0"})


@pytest.fixture
def space(system):
    return Passes(system, "disk_space")


@pytest.fixture
def mounts(system):
    return Passes(system, "mounts")


@pytest.mark.parametrize(
    ("by_path", "expected"),
    [
        ({}, []),
        ({"/my scratch": "100 15 15 100 90"}, ["degraded fix_config low on space"]),
        ({"/": "100 10 0 100 90"}, ["faulty fix_config low on space"]),
        ({"/": "100 90 90 100 5"}, ["faulty fix_config low on inodes"]),
        ({"/boot/efi": "100 0 0 0 0"}, ["degraded fix_config low on space"]),
        ({"/": "? ?"}, [UNREADABLE]),
        ({"/my scratch": error("No such file or directory")}, []),
        ({"/my scratch": error("Input/output error")}, [UNREADABLE]),
        ({"/my scratch": HANGS, "/": "100 0 0 0 0"}, [UNREADABLE, "faulty fix_config low on space"]),
    ],
)
def test_local_filesystems_are_judged_by_what_users_can_still_write(system, space, by_path, expected):
    answer(system, by_path)
    assert space() == expected


def test_disk_thresholds_can_be_moved(space):
    assert "faulty fix_config low on space" in space(thresholds={"disk_space": {"faulty_percent": 50}})


@pytest.mark.parametrize("options", ["ro,errors=remount-ro", "rw,emergency_ro"])
def test_a_root_that_has_gone_read_only_is_a_fault_although_the_others_have_room(system, space, options):
    system.write("/proc/self/mounts", f"/dev/sda2 / ext4 {options} 0 0\n/dev/sda1 /boot/efi vfat rw 0 0\n")
    assert space() == ["faulty reboot read-only"]


@pytest.mark.parametrize(
    ("mount", "fstab", "expected"),
    [
        ("/dev/sda2 / ext4 ro", "UUID=1 / ext4 ro 0 1", []),
        ("composefs / overlay ro", "", []),
        ("/dev/root / squashfs ro", "", []),
        ("/dev/md0 /scratch ext4 ro", "", []),
        ("/dev/md0 /scratch ext4 ro", "/dev/md0 /scratch ext4 defaults 0 2", ["faulty reboot read-only"]),
        ("/dev/md0 /scratch ext4 rw,emergency_ro", "", ["faulty reboot read-only"]),
        ("/dev/sda1 /boot ext4 ro", "/dev/sda1 /boot ext4 defaults 0 2", []),
    ],
)
def test_read_only_is_a_fault_where_a_disk_was_meant_for_writing(system, space, mount, fstab, expected):
    system.write("/proc/self/mounts", f"{mount} 0 0\n/dev/sda3 /var xfs rw 0 0\n")
    system.write("/etc/fstab", fstab)
    assert space() == expected


def test_without_a_local_filesystem_space_is_unknown(system, space):
    system.write("/proc/self/mounts", "filer:/root / nfs rw 0 0")
    assert space() == [COULD_NOT_RUN]


def test_all_are_asked_at_once_and_automounts_images_and_users_mounts_not_at_all(system):
    asked = ["/", "/boot/efi", "/bucket", "/data", "/home", "/my scratch"]
    everyone = threading.Barrier(len(asked), timeout=30)

    def after_meeting(_):
        everyone.wait()
        return HALF_FULL

    system.install("stat", after_meeting)
    assert Passes(system, "disk_space", "mounts")(require={"mounts": ["/home/", "/archive", "/projects/llm"]}) == []
    assert sorted(call[-1] for call in system.calls) == asked


@pytest.mark.parametrize(
    ("path", "reply", "expected"),
    [
        ("/home", error("Stale file handle"), ["faulty fix_config stale"]),
        ("/data", error("Cannot send after transport endpoint shutdown"), ["faulty fix_config stale"]),
        ("/bucket", error("Transport endpoint is not connected"), ["degraded fix_config abandoned"]),
        ("/bucket", HANGS, ["degraded fix_config abandoned"]),
        ("/bucket", error("Permission denied"), []),
        ("/home", error("No such file or directory"), []),
        ("/home", error("Bad address"), [UNREADABLE]),
    ],
)
def test_a_network_mount_is_judged_by_its_answer(system, mounts, path, reply, expected):
    answer(system, {path: reply})
    assert mounts() == expected


@pytest.mark.parametrize(("path", "required"), [("/data", []), ("/bucket", ["/bucket"])])
def test_a_needed_mount_stops_jobs_once_it_has_been_silent_for_longer_than_a_failover(system, mounts, path, required):
    answer(system, {path: HANGS})
    slow, hung = ["degraded watch slow"], ["faulty reboot hung"]
    assert [mounts(minutes, require={"mounts": required}) for minutes in (1, 4, 1)] == [slow, slow, hung]
    answer(system, {})
    assert mounts() == []
    answer(system, {path: HANGS})
    assert mounts(require={"mounts": required}) == slow


@pytest.mark.parametrize("path", ["/scratch", "/home/ann", "/projects2"])
def test_a_plain_directory_is_not_the_required_mount(mounts, path):
    assert mounts(require={"mounts": [path]}) == ["faulty fix_config missing"]


def test_a_required_mount_may_be_read_only_if_fstab_says_so(system, mounts):
    assert mounts(require={"mounts": ["/data"]}) == ["faulty fix_config read-only"]
    system.write("/etc/fstab", "# data sets\n10.0.0.1@o2ib:/data /data lustre ro,_netdev 0 0\n")
    assert mounts(require={"mounts": ["/data"]}) == []


def test_with_only_local_filesystems_mounts_do_not_apply(system, mounts):
    system.write("/proc/self/mounts", MOUNTS.splitlines()[0])
    assert mounts() == NOT_APPLICABLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DF, []),
        (DF.replace("41%", "97%"), ["faulty fix_config low on space"]),
        (DF.replace("10% /my", "90% /my"), ["degraded fix_config low on space"]),
        (
            DF + "$ df -iT\nFilesystem Type Inodes IUsed IFree IUse% Mounted on\n"
            "/dev/sda1 vfat 0 0 0 - /boot/efi\n/dev/sda2 ext4 100 99 1 99% /\n",
            ["faulty fix_config low on inodes"],
        ),
        (DF + "/dev/sdb1  14T  14T", [UNREADABLE]),
    ],
)
def test_saved_df_is_judged_by_its_local_filesystems(tmp_path, text, expected):
    assert explain_text(tmp_path, text) == expected


@given(damaged(DF))
def test_damaged_df_crashes_nothing(tmp_path_factory, text):
    explain_text(tmp_path_factory.getbasetemp(), text, SAVED_KINDS)
