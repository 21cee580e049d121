"""A striped ZFS pool. It is mounted through fstab, so that importing it never mounts it over anything."""

from __future__ import annotations

from ..._core.errors import FleetError
from ..mounts import Mount
from ..system import System
from .contents import find_signature, refuse_unless_empty
from .disks import Device, is_local_nvme, lasting_name
from .volume import SLOW_COMMAND_SECONDS, Step, Volume


class ZfsPool:
    programs: tuple[str, ...] = ("zpool", "zfs")

    def __init__(self, system: System, volume: Volume, disks: list[Device]) -> None:
        self._system = system
        self._volume = volume
        self._disks = disks
        # Given a whole disk, ZFS partitions it and labels the first partition.
        devices = [device for disk in disks for device in disk.family()]
        self._labels = find_signature(system, devices, "zfs_member", volume.name)

    def members(self) -> list[str]:
        labelled = [disk for disk in self._disks if any(device.path in self._labels for device in disk.family())]
        return [disk.path for disk in labelled or self._disks]

    def steps(self) -> list[Step]:
        name, members = self._volume.name, ", ".join(self.members())
        if self._is_imported():
            if not self._labels:
                raise FleetError(f"A pool named {name} exists, but not on {members}. Check `name` and `devices`.")
            self._refuse_unless_ours()
            return []
        if not self._labels:
            refuse_unless_empty(self._system, self._disks)
            return [Step(f"create the pool {name} on {members}", self._create)]
        return [Step(f"import the pool {name} from {members}", self._import)]

    def fstab_entry(self) -> Mount:
        options = ["noatime", "nofail", "x-systemd.requires=zfs-import.target"]
        return Mount(self._volume.name, self._volume.path, "zfs", options)

    def is_source_of(self, mount: Mount) -> bool:
        return (mount.type, mount.source) == ("zfs", self._volume.name)

    def _is_imported(self) -> bool:
        # In check mode, ZFS may not be installed yet.
        if not self._system.has_program("zpool"):
            return False
        return self._volume.name in self._system.run(["zpool", "list", "-H", "-o", "name"]).checked().stdout.split()

    def _refuse_unless_ours(self) -> None:
        name = self._volume.name
        answer = self._system.run(["zfs", "get", "-H", "-o", "value", "mountpoint", name]).checked()
        if answer.stdout.strip() != "legacy":
            raise FleetError(
                f"The pool {name} was not made by this module: its mountpoint is {answer.stdout.strip()}. "
                f"To hand it over, run `zfs set mountpoint=legacy {name}`."
            )

    def _create(self) -> None:
        properties = ["-m", "legacy", "-o", "ashift=12", "-O", "compression=lz4", "-O", "xattr=sa"]
        disks = [lasting_name(self._system, disk.path) for disk in self._disks]
        self._system.run(["zpool", "create", *properties, self._volume.name, *disks], SLOW_COMMAND_SECONDS).checked()

    def _import(self) -> None:
        name = self._volume.name
        places = [word for path in self._labels for word in ("-d", lasting_name(self._system, path))]
        # A reinstalled host has a new host id. No other host can have the pool open on drives that are inside this one.
        is_local = all(is_local_nvme(self._system, disk) for disk in self._disks if disk.path in self.members())
        force = ["-f"] if is_local else []
        answer = self._system.run(["zpool", "import", "-N", *force, *places, name], SLOW_COMMAND_SECONDS)
        if answer.status != 0 and "another system" in answer.complaint:
            raise FleetError(
                f"The pool {name} was last used under another host id, as after a reinstallation. "
                f"If no other host can reach these disks, run `zpool import -f -N {name}` once, then this again."
            )
        answer.checked()
        self._refuse_unless_ours()
