"""What is mounted on this host. Reading the table does not touch the filesystems, so it cannot hang on one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .._core.errors import FleetError
from .system import System

_NETWORK_FILESYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "afs", "9p", "virtiofs"),
    *("lustre", "gpfs", "beegfs", "ceph", "wekafs", "panfs", "pvfs2", "gfs2", "ocfs2"),
}
_CUT_OFF = re.compile(
    "Stale (?:NFS )?file handle|[Tt]ransport endpoint|Input/output error|Host is down|No route to host"
    "|Connection (?:timed out|refused)|connection abort|Communication error"
)


@dataclass(frozen=True)
class Mount:
    source: str
    path: str
    type: str
    options: list[str]

    @property
    def is_writable(self) -> bool:
        return "ro" not in self.options and not self.has_failed

    @property
    def has_failed(self) -> bool:
        """After a disk error, newer kernels leave ext4 as rw and add this."""
        return "emergency_ro" in self.options

    @property
    def is_fuse(self) -> bool:
        return self.type.partition(".")[0] in ("fuse", "fuseblk")

    @property
    def can_hang(self) -> bool:
        """It is only as alive as a server or a daemon."""
        return self.is_fuse or self.type in _NETWORK_FILESYSTEMS

    def is_of_type(self, name: str) -> bool:
        """What is mounted as nfs shows as nfs4."""
        return name in (self.type, self.type.replace("nfs4", "nfs"))

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.path.rstrip('/')}/")


def read_mounts(system: System) -> list[Mount]:
    """Of several mounts on one path, only the visible one."""
    table = system.read("/proc/self/mounts")
    if table is None:
        raise FleetError("/proc/self/mounts cannot be read.")
    mounts = filter(None, map(parse_mount, table.splitlines()))
    return list({mount.path: mount for mount in mounts}.values())


def mount_holding(mounts: Iterable[Mount], path: str) -> Mount | None:
    """The innermost. It goes by the names alone, so it follows no link."""
    return max((mount for mount in mounts if mount.holds(path)), key=lambda mount: len(mount.path), default=None)


def parse_mount(line: str) -> Mount | None:
    """Read a line of /proc/self/mounts or /etc/fstab. A comment or an empty line gives None."""
    fields = [re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field) for field in line.split()]
    if len(fields) < 3 or fields[0].startswith("#"):
        return None
    source, path, filesystem = fields[:3]
    return Mount(source, path.rstrip("/") or "/", filesystem, fields[3].split(",") if len(fields) > 3 else [])


def is_cut_off(complaint: str) -> bool:
    """Whether a program's error says that a filesystem has lost its server or its export."""
    return _CUT_OFF.search(complaint) is not None


def refuse_to_hide(system: System, path: str) -> None:
    """For a path on which nothing is mounted."""
    directory = system.path(path)
    real_path = system.real_name(directory)
    if real_path != path:
        raise FleetError(f"{path} leads through a link. Give {real_path} as `path`.")
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise FleetError(f"{path} is not an empty directory, and a mount would hide it. Move its content away.")
