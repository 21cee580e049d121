"""The scratch volume's line in /etc/fstab. systemd reads it at the next boot, so nothing has to be reloaded."""

from __future__ import annotations

from ..._core.errors import FleetError
from ..mounts import Mount, parse_mount

PATH = "/etc/fstab"


def without_volume(fstab: str, name: str, path: str) -> str:
    """Refuse a line of someone else's for the same path."""
    kept = []
    for line in fstab.splitlines():
        entry = parse_mount(line)
        if entry is not None and _marker(name) in entry.options:
            continue
        if entry is not None and entry.path == path:
            raise FleetError(f"{PATH} already mounts {entry.source} on {path}. Remove that line, or change `path`.")
        kept.append(f"{line}\n")
    return "".join(kept)


def with_volume(fstab: str, name: str, entry: Mount) -> str:
    others = without_volume(fstab, name, entry.path)
    line = f"{entry.source} {entry.path} {entry.type} {','.join([*entry.options, _marker(name)])} 0 0"
    return fstab if line in fstab.splitlines() else f"{others}{line}\n"


def _marker(name: str) -> str:
    return f"x-gpufleet.volume={name}"
