import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import CommandTimeoutError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.shared.plan import SharedPath
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.shared.wishes import read_shared_mounts
from tests.support.fake_debian import KilledError

FSTAB = "# the installer's\n/dev/sda2 / ext4 defaults 0 1\n"
PROJECTS = {"path": "/projects", "source": "filer:/projects"}
DATA = {"path": "/data", "source": "mgs1@o2ib:mgs2@o2ib:/data", "type": "lustre"}


class Host:
    """Its mount table shows what the kernel would: nfs4 for nfs, and Lustre's servers by address."""

    def __init__(self, system):
        self.system, self.mounted, self.refusals = system, {}, {}
        self.is_in_use = self.dies_after_mounting = False
        system.write("/etc/fstab", FSTAB)
        self._show()
        for name, behaviour in {"mount": self._mount, "umount": self._unmount, "stat": ""}.items():
            system.install(name, behaviour)
        for helper in ("mount.nfs", "mount.lustre"):
            system.install(helper)

    def plan(self, wish):
        return SharedPath(self.system, *read_shared_mounts([wish], "mounts"), timeout=5).change()

    def converge(self, wish):
        change = self.plan(wish)
        change.apply()
        assert self.plan(wish) is None
        return change

    def mount_by_hand(self, source, path, kind, options="rw"):
        self._mount(["--types", kind, "--options", options, source, path])

    @property
    def our_lines(self):
        return self.system.path("/etc/fstab").read_text().removeprefix(FSTAB).splitlines()

    def _mount(self, arguments):
        _, kind, _, options, source, path = arguments
        if source in self.refusals:
            return self.refusals[source]
        self.mounted[path] = f"{source.replace('mgs', '10.0.0.')} {path} {kind.replace('nfs', 'nfs4')} {options} 0 0"
        self._show()
        if self.dies_after_mounting:
            raise KilledError
        return ""

    def _unmount(self, arguments):
        if self.is_in_use:
            return 16, f"umount.nfs4: {arguments[-1]}: device is busy"
        del self.mounted[arguments[-1]]
        self._show()
        self.system.install("stat")
        return ""

    def _show(self):
        self.system.write("/proc/self/mounts", "\n".join(["/dev/sda2 / ext4 rw 0 0", *self.mounted.values()]))


@pytest.fixture
def host(system):
    return Host(system)


def test_a_new_mount_disturbs_nothing_and_comes_back_at_boot_without_holding_it_up(host):
    assert not host.converge({**PROJECTS, "options": ["nconnect=8, suid"]}).disruptive
    assert not host.converge(DATA).disruptive

    at_boot = "_netdev,nofail,retry=5,x-systemd.mount-timeout=300,x-systemd.before=slurmd.service"
    assert host.our_lines == [
        f"filer:/projects /projects nfs {at_boot},hard,nosuid,nodev,nconnect=8,suid,x-gpufleet.shared 0 0",
        f"mgs1@o2ib:mgs2@o2ib:/data /data lustre {at_boot},flock,nosuid,nodev,x-gpufleet.shared 0 0",
    ]
    assert host.mounted["/projects"] == "filer:/projects /projects nfs4 hard,nosuid,nodev,nconnect=8,suid 0 0"


def test_planning_writes_nothing(host):
    assert host.plan(PROJECTS).diffs[0].after.endswith("x-gpufleet.shared 0 0\nmounted\n")
    assert (host.mounted, host.our_lines, host.system.path("/projects").exists()) == ({}, [], False)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((32, "mount.nfs: access denied by server"), "cannot be mounted on /projects: mount.nfs: access denied"),
        (CommandTimeoutError("hung"), "within 5 s. Does its server run"),
        ((0, ""), "cannot be mounted"),
    ],
)
def test_what_does_not_mount_never_reaches_fstab(host, answer, words):
    host.refusals["filer:/projects"] = answer

    with pytest.raises(FleetError, match=words):
        host.converge(PROJECTS)
    assert host.our_lines == []


def test_without_a_client_it_says_which_is_missing(host):
    del host.system.programs["mount.lustre"]

    with pytest.raises(FleetError, match="without a Lustre client"):
        host.converge(DATA)


@pytest.mark.parametrize("wish", [PROJECTS, DATA])
def test_a_run_that_is_killed_after_mounting_is_finished_by_the_next(host, wish):
    host.dies_after_mounting = True
    with pytest.raises(KilledError):
        host.converge(wish)
    host.dies_after_mounting = False

    host.converge(wish)

    assert len(host.our_lines) == 1


def test_one_that_has_gone_missing_is_mounted_again_even_under_a_job(host):
    host.converge(PROJECTS)
    host.system.run(["umount", "/projects"])

    assert not host.converge(PROJECTS).disruptive


@pytest.mark.parametrize("other", [{"options": "ro"}, {"source": "other:/projects"}, {**DATA, "path": "/projects"}])
def test_other_options_or_another_source_are_disruptive_and_replace_the_line(host, other):
    host.converge(PROJECTS)
    (before,) = host.our_lines

    assert host.converge({**PROJECTS, **other}).disruptive
    (after,) = host.our_lines
    assert after != before


@pytest.mark.parametrize(
    ("was_recorded", "source", "options"),
    [
        (False, "filer:/projects", "rw,hard"),
        (True, "filer:/projects", "ro,nosuid,nodev,hard"),
        (True, "other:/wrong", "rw,nosuid,nodev,hard"),
    ],
)
def test_what_is_mounted_otherwise_than_wished_is_mounted_again_whatever_fstab_says(
    host, was_recorded, source, options
):
    if was_recorded:
        host.converge(PROJECTS)
    host.mount_by_hand(source, "/projects", "nfs", options)

    assert host.converge(PROJECTS).disruptive
    assert host.mounted["/projects"] == "filer:/projects /projects nfs4 hard,nosuid,nodev 0 0"


def test_nothing_is_mounted_inside_a_share_whose_removal_is_held_back(host):
    host.converge(PROJECTS)

    with pytest.raises(FleetError, match="lies in /projects, where filer:/projects is still mounted"):
        host.plan({"path": "/projects/a", "source": "new:/a"})


def test_if_the_new_source_does_not_mount_the_old_one_is_put_back(host):
    host.converge({**PROJECTS, "options": "ro"})
    before = (dict(host.mounted), host.our_lines)
    host.refusals["typo:/projects"] = (32, "mount.nfs: Failed to resolve server typo")

    with pytest.raises(FleetError, match=r"resolve server typo\. filer:/projects is mounted as before"):
        host.converge({**PROJECTS, "source": "typo:/projects"})
    assert (host.mounted, host.our_lines) == before


@pytest.mark.parametrize("wish", [{**PROJECTS, "options": "ro"}, {"path": "/projects", "state": "absent"}])
def test_a_mount_in_use_stays(host, wish):
    host.converge(PROJECTS)
    before, host.is_in_use = (dict(host.mounted), host.our_lines), True

    with pytest.raises(FleetError, match=r"device is busy\. See `fuser"):
        host.converge(wish)
    assert (host.mounted, host.our_lines) == before


def test_a_stale_mount_is_mounted_afresh_and_a_hung_one_is_left_alone(host):
    host.converge(PROJECTS)
    host.system.install("stat", CommandTimeoutError("hung"))
    assert host.plan(PROJECTS) is None

    host.system.install("stat", (1, "stat: cannot read file system information for '/projects': Stale file handle"))
    assert host.converge(PROJECTS).disruptive


def test_only_what_it_has_mounted_is_removed(host):
    host.converge(PROJECTS)
    host.mount_by_hand("filer:/own", "/own", "nfs")

    assert host.plan({"path": "/own", "state": "absent"}) is None
    assert host.converge({"path": "/projects", "state": "absent"}).disruptive
    assert (list(host.mounted), host.our_lines) == (["/own"], [])


@pytest.mark.parametrize(
    ("arrange", "words"),
    [
        (lambda host: host.system.write("/projects/ubuntu/.ssh/authorized_keys"), "a mount would hide it"),
        (lambda host: host.system.path("/projects").symlink_to("etc"), "leads through a link"),
        (lambda host: host.system.write("/etc/fstab", "old:/p /projects/ nfs"), "already mounts old:/p"),
        (lambda host: host.mount_by_hand("other:/projects", "/projects", "nfs"), "other:/projects is mounted on"),
        (lambda host: host.mount_by_hand("/dev/md0", "/projects", "ext4"), "/dev/md0 is mounted on"),
    ],
)
def test_a_path_that_is_somebody_elses_is_refused(host, arrange, words):
    arrange(host)

    with pytest.raises(FleetError, match=words):
        host.plan(PROJECTS)


@pytest.mark.parametrize(
    ("mounts", "words"),
    [
        ([{"path": "/projects"}], "must be like filer:/export/home"),
        ([{**PROJECTS, "source": "filer/projects"}], "must be like filer:/export/home"),
        ([{**PROJECTS, "source": "-o:/x"}], "must be like"),
        ([{**DATA, "type": None}], "set type: lustre"),
        ([{**PROJECTS, "path": "/"}], "absolute path"),
        ([{**PROJECTS, "path": "/a/../etc"}], "absolute path"),
        ([{**PROJECTS, "options": "ro 0 0\n/dev/sda /etc"}], "not a mount option"),
        ([{**PROJECTS, "options": "hard,bg"}], "cannot have bg"),
        ([{**PROJECTS, "opts": "ro"}], "Did you mean options"),
        ([PROJECTS, {"path": "/projects", "state": "absent"}], "twice"),
        ([{**DATA, "path": "/projects/data"}, PROJECTS], "/projects/data lies in /projects"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(mounts, words):
    with pytest.raises(FleetError, match=words):
        read_shared_mounts(mounts, "shared_storage_mounts")
