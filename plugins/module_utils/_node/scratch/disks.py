"""This host's disks, and the choice of those for the scratch volume."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._core.errors import FleetError
from ..system import System

_WHOLE_DISKS = ("disk", "loop")
_OS_MOUNTS = {"/", "/boot", "/boot/efi", "/usr", "/var"}


@dataclass(frozen=True)
class Device:
    path: str
    type: str
    size: int
    is_read_only: bool
    mounts: list[str]
    children: list[Device]
    """Its partitions, and the arrays and volumes that are built on it."""

    def family(self) -> Iterator[Device]:
        yield self
        for child in self.children:
            yield from child.family()


def list_disks(system: System) -> list[Device]:
    command = ["lsblk", "--json", "--paths", "--bytes", "--output", "NAME,TYPE,SIZE,RO,MOUNTPOINTS"]
    answer = system.run(command).checked()
    try:
        devices = [_device(entry) for entry in json.loads(answer.stdout)["blockdevices"]]
    except (ValueError, KeyError, TypeError) as error:
        raise FleetError(f"The output of lsblk cannot be read ({error!r}), so no disk was touched.") from None
    return [device for device in devices if device.type in _WHOLE_DISKS]


def _device(entry: dict[str, Any]) -> Device:
    return Device(
        path=entry["name"],
        type=entry["type"],
        size=int(entry["size"] or 0),
        is_read_only=bool(entry["ro"]),
        mounts=[mount for mount in entry["mountpoints"] if mount],
        children=[_device(child) for child in entry.get("children", [])],
    )


def choose_disks(system: System, patterns: Sequence[str]) -> list[Device]:
    disks = list_disks(system)
    if not patterns:
        chosen = [disk for disk in disks if is_local_nvme(system, disk) and not _holds_the_os(disk)]
        if not chosen:
            raise FleetError(
                "This host has no NVMe disk besides the operating system's. "
                "Name its disks in `devices`, which the os role takes from os_scratch_devices."
            )
        return chosen

    paths = {path for pattern in patterns for path in _matches(system, pattern)}
    chosen = [disk for disk in disks if disk.path in paths]
    # A glob also matches the partitions that ZFS has made on its disks.
    others = paths - {device.path for disk in chosen for device in disk.family()}
    if others:
        raise FleetError(f"Only whole disks can be used, not {', '.join(sorted(others))}.")
    return chosen


def lasting_name(system: System, path: str) -> str:
    """A name that means the same device after a reboot, if there is one. NVMe disks are numbered as they answer."""
    links = sorted(system.path("/dev/disk/by-id").glob("*"))
    return next((f"/dev/disk/by-id/{link.name}" for link in links if system.real_name(link) == path), path)


def _matches(system: System, pattern: str) -> list[str]:
    if not pattern.startswith("/dev/") or "**" in pattern:
        raise FleetError(f"devices takes paths and simple globs under /dev, not {pattern!r}.")
    matches = [system.real_name(path) for path in system.root.glob(pattern.lstrip("/"))]
    if not matches:
        raise FleetError(f"No device matches {pattern}. See what there is with `lsblk`.")
    return matches


def is_local_nvme(system: System, disk: Device) -> bool:
    if not re.fullmatch(r"/dev/nvme\d+n\d+", disk.path) or disk.size == 0:
        return False
    # A storage array's volume has the same kind of name. With multipath, the controllers are one level down.
    device = system.path(f"/sys/block/{Path(disk.path).name}/device")
    transports = [*device.glob("transport"), *device.glob("nvme*/transport")]
    return all(transport.read_text().strip() == "pcie" for transport in transports)


def _holds_the_os(disk: Device) -> bool:
    return any(_OS_MOUNTS.intersection(device.mounts) for device in disk.family())
