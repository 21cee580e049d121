"""A machine's disks, as MAAS has them on record."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .._core.errors import FleetError


@dataclass(frozen=True)
class Disk:
    id: int
    name: str
    model: str
    serial: str
    size: int
    is_boot: bool
    is_used: bool
    """MAAS's layout has something on it. That says nothing about what is on the drive."""
    holds_root: bool
    """Directly, and not through LVM or RAID."""

    def __str__(self) -> str:
        return f"{self.name} ({self.model or 'no model'}, serial {self.serial or 'unknown'}, {self.size / 1e9:.0f} GB)"


@dataclass(frozen=True)
class DiskChoice:
    patterns: Mapping[str, str]
    """For `model`, `serial` or both."""

    def matches(self, disk: Disk) -> bool:
        return all(fnmatchcase(getattr(disk, key).lower(), text.lower()) for key, text in self.patterns.items())

    def __str__(self) -> str:
        return " and ".join(f"the {key} '{text}'" for key, text in self.patterns.items())


def read_disk_choice(value: object) -> DiskChoice | None:
    if value is None or value == {}:
        return None
    if not isinstance(value, Mapping) or set(value) - {"model", "serial"}:
        raise FleetError("os_root_disk (root_disk) takes model or serial, as in {model: '*BOSS*'}.")
    for key, text in value.items():
        if not isinstance(text, str) or not text.strip():
            raise FleetError(f"The {key} in os_root_disk (root_disk) must be text, and not empty. Put it in quotes.")
    return DiskChoice({key: text.strip() for key, text in value.items()})


def read_disks(machine: Mapping[str, Any]) -> tuple[Disk, ...]:
    boot_id = (machine.get("boot_disk") or {}).get("id")
    return tuple(_read_disk(document, boot_id) for document in machine.get("physicalblockdevice_set") or [])


def _read_disk(document: Mapping[str, Any], boot_id: int | None) -> Disk:
    partitions = document.get("partitions") or []
    filesystems = [part["filesystem"] for part in (document, *partitions) if part.get("filesystem")]
    return Disk(
        id=document["id"],
        name=document["name"],
        model=(document.get("model") or "").strip(),
        serial=(document.get("serial") or "").strip(),
        size=document["size"],
        is_boot=document["id"] == boot_id,
        is_used=bool(partitions or filesystems),
        holds_root=any(filesystem.get("mount_point") == "/" for filesystem in filesystems),
    )
