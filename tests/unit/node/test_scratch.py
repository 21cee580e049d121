import itertools
import shutil
import stat

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.scratch.plan import ScratchVolume
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.scratch.volume import Volume
from tests.support.fake_disks import ARRAY, SIZE, FakeDisks, signature
from tests.support.fake_system import FakeSystem

FIRST, SECOND = DATA = ["/dev/nvme1n1", "/dev/nvme2n1"]
MAKING = {"mdraid": ["mdadm --create", "mkfs.ext4", "mount"], "zfs": ["zpool create", "mount"]}
both_types = pytest.mark.parametrize("kind", MAKING)


def server(system):
    disks = FakeDisks(system)
    for path in [*DATA, "/dev/sda"]:
        disks.add(path)
    return disks


@pytest.fixture
def disks(system):
    return server(system)


def plan(disks, kind, **options):
    return ScratchVolume(disks.system, Volume(kind, **options))


def converge(disks, kind, **options):
    change = plan(disks, kind, **options).change()
    if change:
        change.apply()
    assert plan(disks, kind, **options).change() is None


@both_types
def test_stripes_the_data_drives_and_mounts_them_at_boot(system, disks, kind):
    assert f"on {FIRST}, {SECOND}\n" in plan(disks, kind).change().diffs[0].after
    assert disks.writes == []
    converge(disks, kind)
    assert (disks.writes, plan(disks, kind).devices) == (MAKING[kind], DATA)
    assert stat.S_IMODE(system.path("/scratch").stat().st_mode) == 0o1777
    comment, root, ours = system.read("/etc/fstab").splitlines()
    assert (comment, root.split()[1]) == ("# the installer's", "/")
    assert ours.startswith({"zfs": "scratch /scratch zfs ", "mdraid": "UUID=fs-1 /scratch ext4 "}[kind])
    assert ",nofail," in ours
    assert not {"-f", "-F", "--force", "--run", "systemctl"} & set(itertools.chain(*system.calls))


def add_partition(disks):
    disks.add(f"{SECOND}p1", type="part")
    disks.add(SECOND, children=[f"{SECOND}p1"])


CONTENTS = {
    "has a signature of gpt": lambda disks: disks.add(SECOND, signatures=[signature("gpt")]),
    "has a signature of LVM2_member": lambda disks: disks.add(SECOND, signatures=[signature("LVM2_member")]),
    "has a signature of zfs_member": lambda disks: disks.add(SECOND, signatures=[signature("zfs_member", "tank")]),
    "has a signature of linux_raid": lambda disks: disks.add(
        SECOND, signatures=[signature("linux_raid_member", "a:0")]
    ),
    "holds /dev/nvme2n1p1": add_partition,
    "is mounted on /data": lambda disks: disks.add(SECOND, mounts=["/data"]),
    "is read-only": lambda disks: disks.add(SECOND, read_only=True),
    "has data in its first MiB": lambda disks: disks.scribble(SECOND, 2**20 - 1),
    "has data in its last MiB": lambda disks: disks.scribble(SECOND, SIZE - 1),
    "cannot be probed": lambda disks: disks.add(SECOND, signatures=None),
    "cannot be opened": lambda disks: disks.system.path(SECOND).unlink(),
}


@both_types
@pytest.mark.parametrize("reason", CONTENTS)
def test_one_disk_with_data_refuses_everything(disks, kind, reason):
    CONTENTS[reason](disks)
    with pytest.raises(FleetError, match=f"- {SECOND} {reason}"):
        converge(disks, kind)
    assert disks.writes == []


@pytest.mark.parametrize("behaviour", [(2, "Input/output error"), CommandTimeoutError("hung")])
@pytest.mark.parametrize("program", ["wipefs", "cmp"])
def test_a_probe_that_fails_names_each_disk(system, disks, program, behaviour):
    system.install(program, behaviour)
    with pytest.raises(FleetError, match=f"{FIRST} cannot be probed.*\n- {SECOND} cannot be probed"):
        converge(disks, "zfs")


@both_types
def test_after_a_reinstallation_the_volume_is_found_again(system, disks, kind):
    converge(disks, kind)
    disks.reboot()
    disks.writes.clear()
    for directory in ("/etc", "/var", "/scratch"):
        shutil.rmtree(system.path(directory), ignore_errors=True)
    converge(disks, kind)
    assert disks.writes == [{"mdraid": "mdadm --assemble", "zfs": "zpool import"}[kind], "mount"]


@both_types
def test_a_run_that_is_killed_around_any_command_finishes(tmp_path, kind):
    class Killed(BaseException):
        pass

    class Doomed(FakeSystem):
        moments_left = -1

        def run(self, *arguments, **options):
            self.live_or_die()
            answer = super().run(*arguments, **options)
            self.live_or_die()
            return answer

        def live_or_die(self):
            self.moments_left -= 1
            if self.moments_left == 0:
                raise Killed

    for moment in itertools.count(1):
        disks = server(Doomed(tmp_path / str(moment)))
        change = plan(disks, kind).change()
        disks.system.moments_left = moment
        try:
            change.apply()
        except Killed:
            converge(disks, kind)
        else:
            break
        assert disks.writes == MAKING[kind]
        assert not list(disks.system.root.rglob("*.unformatted"))
    assert moment > 2 * len(MAKING[kind])


@pytest.mark.parametrize("signatures", [[], [signature("xfs", "results")]])
def test_our_array_with_unknown_content_is_not_formatted(disks, signatures):
    converge(disks, "mdraid")
    disks.reboot()
    disks.blocks[ARRAY].signatures = signatures
    with pytest.raises(FleetError, match=f"- {ARRAY} has"):
        converge(disks, "mdraid")
    assert disks.writes.count("mkfs.ext4") == 1


@both_types
def test_a_disk_that_came_later_is_left_alone(disks, kind):
    converge(disks, kind)
    disks.add("/dev/nvme3n1")
    scratch = plan(disks, kind)
    assert (scratch.change(), scratch.unused_devices) == (None, ["/dev/nvme3n1"])


@pytest.mark.parametrize(("made", "asked"), [("zfs", "mdraid"), ("mdraid", "zfs")])
def test_a_volume_is_never_made_again_as_another_type(disks, made, asked):
    converge(disks, made)
    with pytest.raises(FleetError, match="may hold data"):
        converge(disks, asked)


def test_a_glob_still_works_when_it_matches_the_pools_partitions(disks):
    disks.link("nvme-CM6_A", FIRST)
    disks.link("nvme-CM6_A_1", FIRST)
    converge(disks, "zfs", devices=["/dev/disk/by-id/nvme-CM6*"])
    assert disks.pools == {"scratch": ["/dev/disk/by-id/nvme-CM6_A"]}
    disks.link("nvme-CM6_A-part1", f"{FIRST}p1")
    assert plan(disks, "zfs", devices=["/dev/disk/by-id/nvme-CM6*"]).change() is None


def test_a_remote_nvme_volume_is_not_a_data_drive(system, disks):
    system.write("/sys/block/nvme1n1/device/transport", "pcie\n")
    system.write("/sys/block/nvme2n1/device/nvme2/transport", "tcp\n")
    assert plan(disks, "zfs").devices == [FIRST]


def test_a_new_mode_is_the_only_change(disks):
    converge(disks, "zfs")
    assert plan(disks, "zfs", mode="0755").change().diffs[0].after == "set the mode of /scratch to 0755\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devices": ["/dev/nvme0n1", FIRST]}, "/dev/nvme0n1 is mounted on"),
        ({"devices": ["/dev/nvme0n1p2"]}, "Only whole disks"),
        ({"devices": [FIRST, "/dev/nvme9*"]}, "No device matches"),
        ({"devices": ["nvme1n1"]}, "under /dev"),
        ({"devices": [FIRST]}, "two disks or more"),
        ({"path": "/"}, "plain absolute path"),
        ({"path": "/scratch/../etc"}, "plain absolute path"),
        ({"path": "/etc"}, "not an empty directory"),
        ({"name": "-f"}, "starting with a letter"),
        ({"mode": "1023"}, "octal, in quotes"),
    ],
)
def test_bad_options_write_nothing(disks, options, message):
    with pytest.raises(FleetError, match=message):
        converge(disks, "mdraid", **options)
    assert disks.writes == []


@pytest.mark.parametrize(
    ("obstruct", "message"),
    [
        (lambda disks: disks.system.write("/scratch/.results"), "not an empty directory"),
        (lambda disks: disks.system.path("/scratch").symlink_to("mnt"), "leads through a link"),
        (lambda disks: disks.system.write("/etc/fstab", "filer:/s /scratch/ nfs"), "already mounts filer:/s"),
        (lambda disks: disks.system.write("/proc/self/mounts", "filer:/s /scratch nfs rw"), "filer:/s is mounted"),
        (lambda disks: disks.pools.update(scratch=["/dev/sda"]), "exists, but not on"),
        (lambda disks: disks.system.programs.pop("zpool"), "needs zpool"),
        (lambda disks: disks.system.install("lsblk", "{"), "lsblk cannot be read"),
    ],
)
def test_an_obstacle_is_met_before_any_disk_is_written(disks, obstruct, message):
    obstruct(disks)
    with pytest.raises(FleetError, match=message):
        converge(disks, "zfs")
    assert disks.writes == []


def test_someone_elses_pool_of_the_same_name_is_refused(disks):
    converge(disks, "zfs")
    disks.pool_mountpoint = "/data"
    with pytest.raises(FleetError, match="not made by this module"):
        converge(disks, "zfs")


def reinstall_with_another_host_id(system, disks):
    disks.reboot()
    zpool = system.programs["zpool"]
    refusal = (1, "cannot import 'scratch': pool was previously in use from another system.")
    system.install("zpool", lambda words: refusal if words[0] == "import" and "-f" not in words else zpool(words))


def test_a_pool_of_another_host_id_is_taken_back_from_drives_inside_the_server(system, disks):
    converge(disks, "zfs")
    reinstall_with_another_host_id(system, disks)
    converge(disks, "zfs")
    assert disks.writes == [*MAKING["zfs"], "zpool import", "mount"]


def test_a_pool_of_another_host_id_is_not_forced_on_a_disk_that_may_be_shared(system, disks):
    converge(disks, "zfs", devices=[FIRST, "/dev/sda"])
    reinstall_with_another_host_id(system, disks)
    with pytest.raises(FleetError, match="run `zpool import -f -N scratch` once"):
        converge(disks, "zfs", devices=[FIRST, "/dev/sda"])
