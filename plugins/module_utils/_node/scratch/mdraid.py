"""A RAID 0 array with ext4 on it."""

from __future__ import annotations

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from ..mounts import Mount
from ..system import System
from .contents import Signature, find_signature, read_signatures, refuse_unless_empty
from .disks import Device, list_disks
from .volume import SLOW_COMMAND_SECONDS, Step, Volume


class MdRaid:
    programs: tuple[str, ...] = ("mdadm", "mkfs.ext4")

    def __init__(self, system: System, volume: Volume, disks: list[Device]) -> None:
        self._system = system
        self._volume = volume
        self._disks = disks
        # The home host "any" lets udev assemble the array at boot whatever the host is called, with no mdadm.conf.
        self._superblocks = find_signature(system, disks, "linux_raid_member", f"any:{volume.name}")
        # A new array shows whatever lay in the middle of its disks. This file says that it is ours to format.
        self._unformatted = system.path(f"/var/lib/gpufleet/scratch-{volume.name}.unformatted")

    def members(self) -> list[str]:
        return list(self._superblocks) or [disk.path for disk in self._disks]

    def steps(self) -> list[Step]:
        name, members = self._volume.name, ", ".join(self.members())
        make_filesystem = Step(f"format the array {name} with ext4, if it is empty", self._ensure_filesystem)
        if not self._superblocks:
            refuse_unless_empty(self._system, self._disks)
            if len(self._disks) < 2:
                raise FleetError(f"mdraid needs two disks or more, and there is only {members}. Use `type: zfs`.")
            return [Step(f"create the RAID 0 array {name} on {members}", self._create), make_filesystem]
        if len({superblock.uuid for superblock in self._superblocks.values()}) > 1:
            raise FleetError(f"{members} belong to different arrays named {name}. Name those of one in `devices`.")

        array = self._array()
        if array is None:
            return [Step(f"assemble the array {name} from {members}", self._assemble), make_filesystem]
        if self._filesystem(array) is None:
            self._refuse_unless_formattable(array)
            return [make_filesystem]
        return [make_filesystem] if self._unformatted.exists() else []

    def fstab_entry(self) -> Mount:
        filesystem = self._filesystem(self._running_array())
        if filesystem is None:
            raise FleetError(f"The array {self._volume.name} has no filesystem, although mkfs.ext4 succeeded.")
        options = ["noatime", "nofail", "x-systemd.device-timeout=60"]
        return Mount(f"UUID={filesystem.uuid}", self._volume.path, "ext4", options)

    def is_source_of(self, mount: Mount) -> bool:
        array = self._array()
        return array is not None and self._system.real_name(self._system.path(mount.source)) == array.path

    def _create(self) -> None:
        write_atomically(self._unformatted, b"")
        # Without --run, mdadm asks before it overwrites anything that it recognises, and gets no answer.
        layout = ["--level=0", f"--raid-devices={len(self._disks)}", "--metadata=1.2"]
        self._mdadm("--create", *layout, "--homehost=any", f"--name={self._volume.name}")

    def _assemble(self) -> None:
        self._mdadm("--assemble")

    def _mdadm(self, mode: str, *options: str) -> None:
        self._system.run(["mdadm", mode, f"/dev/md/{self._volume.name}", *options, *self.members()], 300).checked()

    def _ensure_filesystem(self) -> None:
        array = self._running_array()
        if self._filesystem(array) is None:
            self._refuse_unless_formattable(array)
            command = ["mkfs.ext4", "-q", "-m", "0", "-E", "nodiscard", "-L", self._volume.name, array.path]
            self._system.run(command, SLOW_COMMAND_SECONDS).checked()
        self._unformatted.unlink(missing_ok=True)

    def _refuse_unless_formattable(self, array: Device) -> None:
        refuse_unless_empty(self._system, [array], must_be_zeroed=not self._unformatted.exists())

    def _filesystem(self, array: Device) -> Signature | None:
        signatures = read_signatures(self._system, array.path)
        return next((own for own in signatures if (own.type, own.label) == ("ext4", self._volume.name)), None)

    def _array(self) -> Device | None:
        members = [disk for disk in list_disks(self._system) if disk.path in self.members()]
        return next(
            (child for disk in members for child in disk.children if child.type == "raid0" and child.size), None
        )

    def _running_array(self) -> Device:
        array = self._array()
        if array is None:
            raise FleetError(f"The array {self._volume.name} did not start. See /proc/mdstat for a missing disk.")
        return array
