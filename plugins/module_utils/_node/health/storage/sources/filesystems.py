"""What is mounted, and how it answers. Each mount is asked by its own process, so one that hangs blocks nothing."""

from __future__ import annotations

import re

from ....._core.commands import CommandTimeoutError, Completed
from ....._core.fanout import Outcomes, fan_out
from ....fstab import SHARED, Fstab
from ....mounts import Mount, parse_mount, read_mounts
from ...check import NotApplicableError
from ...node import Probe
from ...sources import in_container
from ..parsers import lustre
from ..parsers.usage import DISKLESS_ROOTS, LOCAL_FILESYSTEMS, STAT_FORMAT, Usage, parse_stat

# A container's own volumes and layers come and go, and how full they are is their user's business.
_OF_A_CONTAINER = re.compile(r"/kubelet/(?:pods|plugins)/|/(?:docker|storage)/(?:zfs/graph|devicemapper/mnt)/")


def mounts(probe: Probe) -> dict[str, Mount]:
    return {mount.path: mount for mount in read_mounts(probe.system)}


def meant_to_be_writable(probe: Probe) -> dict[str, bool]:
    """By mount point, for those in /etc/fstab."""
    entries = map(parse_mount, (probe.system.read("/etc/fstab") or "").splitlines())
    return {entry.path: entry.is_writable for entry in entries if entry}


def required_paths(probe: Probe) -> list[str]:
    return [path.rstrip("/") or "/" for path in probe.settings.require.mounts]


def shared_storage(probe: Probe) -> list[Mount]:
    """What the role shared_storage has mounted."""
    return Fstab(probe.system.read("/etc/fstab") or "").marked(SHARED)


def lustre_targets(probe: Probe) -> list[lustre.Target]:
    # A server mounts its own disks as lustre too.
    if not any(mount.type == "lustre" and ":/" in mount.source for mount in probe.read(mounts).values()):
        raise NotApplicableError("Lustre is not mounted")
    return lustre.parse_targets(probe.run("lctl", "get_param", "-n", *lustre.PARAMETERS).checked().stdout)


def gone_read_only(probe: Probe) -> list[str]:
    """The disks that should be writable and are not. An image, or a container's root, may be so by design."""
    is_meant = {"/": not probe.read(in_container), **probe.read(meant_to_be_writable)}
    return [
        path
        for path, mount in probe.read(mounts).items()
        if _is_a_disk_of_the_host(mount) and not mount.is_writable and (is_meant.get(path) or mount.has_failed)
    ]


def disk_usage(probe: Probe) -> Outcomes[Usage]:
    """By mount point."""
    first_mounts: dict[str, str] = {}
    for mount in sorted(probe.read(mounts).values(), key=lambda mount: len(mount.path)):
        is_local = _is_a_disk_of_the_host(mount) or (mount.path == "/" and mount.type in DISKLESS_ROOTS)
        if is_local and mount.is_writable:
            first_mounts.setdefault(mount.source, mount.path)

    def measure(path: str) -> Usage:
        answer = _ask(probe, path)
        was_unmounted = answer.status != 0 and "No such file or directory" in answer.complaint
        return Usage() if was_unmounted else parse_stat(answer.checked().stdout)

    return fan_out({path: path for path in first_mounts.values()}, measure, width=len(first_mounts))


def remote_answers(probe: Probe) -> Outcomes[Completed | None]:
    """By mount point, and None where it hangs. An idle automount is of type autofs, so it is never woken."""
    required = probe.read(required_paths)
    paths = {
        path: path
        for path, mount in probe.read(mounts).items()
        if mount.can_hang and (path in required or not _is_a_users_own(mount))
    }

    def ask(path: str) -> Completed | None:
        try:
            return _ask(probe, path)
        except CommandTimeoutError:
            return None

    return fan_out(paths, ask, width=len(paths))


def _is_a_disk_of_the_host(mount: Mount) -> bool:
    is_an_image = mount.source.startswith("/dev/loop") and mount.path != "/"
    return mount.type in LOCAL_FILESYSTEMS and not is_an_image and not _OF_A_CONTAINER.search(mount.path)


def _is_a_users_own(mount: Mount) -> bool:
    """Such a mount refuses even root, and nobody else's job can depend on it."""
    return mount.is_fuse and not {"user_id=0", "allow_other"} & set(mount.options)


def _ask(probe: Probe, path: str) -> Completed:
    # Unlike a look at the directory, which a cache can answer, this goes to the server.
    return probe.run("stat", "--file-system", f"--format={STAT_FORMAT}", path)
