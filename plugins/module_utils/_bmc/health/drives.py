"""Read the drives, and their controllers."""

from __future__ import annotations

import re
from dataclasses import replace

from ..documents import Json, link, text
from ..errors import RefusedError
from ..server import Server
from .readings import Part, fitted, number, part_of

# Dell's boot card, Lenovo's M.2 kit and HPE's boot device.
_BOOT_CONTROLLER = re.compile(r"BOSS|\bM\.2\b|NS204")
_NO_DRIVE = re.compile(r"^USB|Virtual")
_WORTH_EXPANDING = 3


def read_drives(server: Server) -> dict[str, list[Part]]:
    controllers, drives = [], []
    for storage in fitted(server.members(server.system, "Storage")):
        controller = part_of(storage, text(storage, "Id"))
        controller.is_boot_device = bool(_BOOT_CONTROLLER.search(f"{controller.name} {text(storage, 'Name')}"))
        controllers.append(controller)
        drives += [_drive(drive, controller.is_boot_device) for drive in fitted(_drives_of(server, storage))]
    if not any(controller.is_boot_device for controller in controllers):
        drives = [replace(drive, is_boot_device=None) for drive in drives or _simple_drives(server)]
    if len({drive.name for drive in drives}) < len(drives):
        # Each backplane of a Supermicro counts its bays from 0.
        drives = [replace(drive, name=f"{drive.name} ({drive.serial or place})") for place, drive in enumerate(drives)]
    return {"drives": drives, "drive_controllers": controllers}


def _drives_of(server: Server, storage: Json) -> list[Json]:
    drives = fitted(storage.get("Drives"))
    if server.can_expand and len(drives) >= _WORTH_EXPANDING:
        try:
            expanded = server.client.get(f"{link(storage)}?$expand=.($levels=1)")
        except RefusedError:
            expanded = {}
        drives = expanded.get("Drives") or drives
    return [drive if "Id" in drive else server.follow(drive) for drive in drives]


def _drive(document: Json, is_boot_device: bool | None) -> Part:
    size = number(document, "CapacityBytes")
    return replace(
        part_of(document, text(document, "Id") or text(document, "Name")),
        size_bytes=None if size is None else int(size),
        is_boot_device=is_boot_device,
        predicts_failure=document.get("FailurePredicted") is True,
        life_left_percent=number(document, "PredictedMediaLifeLeftPercent"),
    )


def _simple_drives(server: Server) -> list[Part]:
    """The older resource, which has no serials."""
    controllers = server.members(server.system, "SimpleStorage")
    drives = [_drive(device, None) for controller in controllers for device in fitted(controller.get("Devices"))]
    return [drive for drive in drives if drive.size_bytes and not _NO_DRIVE.search(f"{drive.name} {drive.model}")]
