"""Where the disk test may write."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...._core.errors import FleetError
from ...._core.profiles import Profile
from ...health.check import NotApplicableError
from ...mounts import Mount, mount_holding, read_mounts
from ...system import System

SCRATCH = "/scratch"
_SHARE_LEFT_FREE = 0.1
_IN_MEMORY = ("tmpfs", "ramfs")
_ADVICE = "Set accept_disk_dir to a directory on the local drives."


def choose_place(system: System, profile: Profile, chosen: str | None, size: int) -> tuple[Path, Mount]:
    mounts, directory = read_mounts(system), chosen or SCRATCH
    if not chosen and all(mount.path != SCRATCH for mount in mounts):
        if profile.host.nvme_drives:
            raise FleetError(f"Nothing is mounted on {SCRATCH}, so its drives were not tested. {_ADVICE}")
        raise NotApplicableError(f"nothing is mounted on {SCRATCH}, and accept_disk_dir is not set")
    if not directory.startswith("/"):
        raise FleetError(f"accept_disk_dir must be an absolute path, not {directory}.")
    # Once before the directory is touched, since a network's filesystem may hang, and once for where its links lead.
    _local_mount(mounts, directory)
    path = system.path(directory).resolve()
    if not path.is_dir():
        raise FleetError(f"{directory} is not a directory. {_ADVICE}")
    mount = _local_mount(mounts, str("/" / path.relative_to(system.root.resolve())))
    _require_room(path, directory, size)
    return path, mount


def _local_mount(mounts: list[Mount], directory: str) -> Mount:
    mount = mount_holding(mounts, directory)
    if mount is None or mount.can_hang or mount.type in _IN_MEMORY:
        raise FleetError(f"{directory} is on {mount.type if mount else 'no filesystem'}, not on a drive. {_ADVICE}")
    return mount


def _require_room(path: Path, directory: str, size: int) -> None:
    usage = shutil.disk_usage(path)
    if usage.free - size < _SHARE_LEFT_FREE * usage.total:
        raise FleetError(
            f"{directory} has {usage.free / 2**30:.1f} GiB free. The test takes {size / 2**30:g} GiB, and leaves "
            f"{_SHARE_LEFT_FREE:.0%} of the filesystem free. Make room, or lower disk.gib in accept_test_options."
        )
