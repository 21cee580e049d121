"""The calls that edit a machine's disks in MAAS's record. None touches a drive."""

from typing import Any

from . import documents
from .machines import BlockDevice, Machine, Status
from .messages import Reply, Request, invalid, refusal
from .region import Region

_LAYOUTS = ("flat", "lvm")


class StorageApi:
    def __init__(self, region: Region) -> None:
        self._region = region

    def set_layout(self, request: Request, machine: Machine) -> Any:
        _need_ready(machine, "Cannot change the storage layout on a machine that is not Ready.")
        layout = request.value("storage_layout")
        if layout not in _LAYOUTS:
            raise invalid(storage_layout=f"'{layout}' is not a valid storage_layout.")
        if machine.boot_disk is None:
            raise refusal(400, "Machine is missing a boot disk; no storage layout can be applied.")
        machine.root_disk, machine.layout = machine.boot_disk, layout
        return documents.machine(self._region, machine)

    def set_boot_disk(self, request: Request, machine: Machine, disk_id: str) -> Any:
        """The root filesystem stays where it is until a layout is set."""
        disk = _disk(machine, disk_id)
        _need_ready(machine, "Cannot set as boot disk because the machine is not Ready.")
        machine.chosen_boot_disk = disk
        return Reply(200, "OK")

    def delete_disk(self, request: Request, machine: Machine, disk_id: str) -> Any:
        disk = _disk(machine, disk_id)
        _need_ready(machine, "Cannot delete block device because the machine is not Ready.")
        machine.disks = [other for other in machine.disks if other != disk]
        if machine.root_disk == disk:
            machine.root_disk = None
        return Reply(204)


def _disk(machine: Machine, disk_id: str) -> BlockDevice:
    for disk in machine.disks:
        if disk.id == int(disk_id):
            return disk
    raise refusal(404, "No BlockDevice matches the given query.")


def _need_ready(machine: Machine, complaint: str) -> None:
    if machine.status is not Status.READY:
        raise refusal(409, complaint)
