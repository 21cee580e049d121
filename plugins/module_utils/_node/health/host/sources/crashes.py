"""What a dying kernel has left behind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ....._core.errors import FleetError
from ....mounts import mount_holding, read_mounts
from ...node import Probe

# systemd moves the records from the first to the second at each boot. kdump writes to the third.
_PLACES = ("/sys/fs/pstore", "/var/lib/systemd/pstore", "/var/crash")
# Not the reports on crashed programs that Ubuntu puts beside them.
_RECORD = re.compile(r"dmesg[-.].*|dump\.\d+|dump-incomplete|vmcore.*")
# A kernel can be told to store its log at every shutdown.
_ORDERLY_END = re.compile(rb"^(?:Shutdown|Restart|Halt|Poweroff)#\d", re.MULTILINE)
_HEADER_BYTES = 200
_DEEPEST = 3


@dataclass(frozen=True)
class CrashRecord:
    path: str
    written_at: int
    age_seconds: float


def crash_records(probe: Probe) -> list[CrashRecord]:
    """Oldest first."""
    records = []
    mounts = read_mounts(probe.system)
    for place in _PLACES:
        holder = mount_holding(mounts, place)
        # On a file server, it could hang, and may hold other hosts' dumps.
        if holder is not None and (holder.can_hang or holder.type == "autofs"):
            continue
        try:
            for file in _records(probe.system.path(place), _DEEPEST):
                written_at = int(file.stat().st_mtime)
                path = f"/{file.relative_to(probe.system.root)}"
                records.append(CrashRecord(path, written_at, probe.memory.now - written_at))
        except FileNotFoundError:
            continue
        except PermissionError:
            raise FleetError(f"No permission to read {place}. Run this as root.") from None
        except OSError as error:
            raise FleetError(f"{place} cannot be read: {error.strerror}.") from None
    return sorted(records, key=lambda record: (record.written_at, record.path))


def _records(directory: Path, depth: int) -> Iterator[Path]:
    """Any user may write to /var/crash. So links are not followed, and only what the directory's owner wrote counts."""
    owner = directory.stat().st_uid
    for entry in directory.iterdir():
        if entry.is_symlink() or entry.lstat().st_uid != owner:
            continue
        if entry.is_dir() and depth > 1:
            yield from _records(entry, depth - 1)
        elif entry.is_file() and _RECORD.fullmatch(entry.name):
            with entry.open("rb") as file:
                if not _ORDERLY_END.search(file.read(_HEADER_BYTES)):
                    yield entry
