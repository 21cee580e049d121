"""Work out what is left to do for a scratch volume. It is read from the host each time, so a killed run resumes."""

from __future__ import annotations

import stat
from dataclasses import replace

from ..._core.errors import FleetError
from .. import fstab
from ..change import Change, Diff
from ..fstab import Fstab
from ..mounts import read_mounts, refuse_to_hide
from ..system import System
from .disks import choose_disks
from .mdraid import MdRaid
from .volume import Step, Stripe, Volume
from .zfs import ZfsPool


class ScratchVolume:
    def __init__(self, system: System, volume: Volume) -> None:
        self._system = system
        self._volume = volume
        self._directory = system.path(volume.path)
        self._marker = f"x-gpufleet.volume={volume.name}"
        self._disks = choose_disks(system, volume.devices)
        self._stripe: Stripe = (ZfsPool if volume.type == "zfs" else MdRaid)(system, volume, self._disks)

    @property
    def devices(self) -> list[str]:
        return self._stripe.members()

    @property
    def unused_devices(self) -> list[str]:
        return [disk.path for disk in self._disks if disk.path not in self.devices]

    def change(self) -> Change | None:
        steps = self._steps()
        if not steps:
            return None

        def apply() -> None:
            missing = [program for program in self._stripe.programs if not self._system.has_program(program)]
            if missing:
                raise FleetError(f"A {self._volume.type} volume needs {' and '.join(missing)}. Install that first.")
            for step in steps:
                step.carry_out()
            left = ScratchVolume(self._system, self._volume)._steps()
            if left:
                raise FleetError(f"The scratch volume is not finished. Still to do: {left[0].description}.")

        subject = f"scratch volume {self._volume.path}"
        return Change(subject, [Diff(subject, "", "".join(f"{step.description}\n" for step in steps))], apply)

    def _steps(self) -> list[Step]:
        path, mode = self._volume.path, int(self._volume.mode, 8)
        steps = self._stripe.steps()
        is_mounted = self._is_mounted()
        # Before any disk is written, this refuses a path that fstab gives to something else.
        Fstab.of(self._system).refuse_strangers(path, self._marker)
        if steps or self._wanted_fstab() != Fstab.of(self._system):
            steps.append(Step(f"have {fstab.PATH} mount it at boot", self._write_fstab))
        if not is_mounted:
            steps.append(Step(f"mount it on {path}", self._mount))
        if not is_mounted or stat.S_IMODE(self._directory.stat().st_mode) != mode:
            steps.append(Step(f"set the mode of {path} to {self._volume.mode}", lambda: self._directory.chmod(mode)))
        return steps

    def _is_mounted(self) -> bool:
        """Refuse a path on which mounting would hide something."""
        path = self._volume.path
        for mount in read_mounts(self._system):
            if mount.path == path:
                if not self._stripe.is_source_of(mount):
                    raise FleetError(f"{mount.source} is mounted on {path}. Unmount it, or change `path`.")
                return True
        refuse_to_hide(self._system, path)
        return False

    def _wanted_fstab(self) -> Fstab:
        present, entry = Fstab.of(self._system), self._stripe.fstab_entry()
        return present.replacing(present.marked(self._marker), replace(entry, options=[*entry.options, self._marker]))

    def _write_fstab(self) -> None:
        self._wanted_fstab().write(self._system)

    def _mount(self) -> None:
        # The mode is set on the volume only. If it is missing after a boot, jobs cannot fill the system disk instead.
        self._directory.mkdir(mode=0o755, parents=True, exist_ok=True)
        entry = self._stripe.fstab_entry()
        # Without nofail, which would make a missing device a success.
        options = ",".join(option for option in entry.options if option != "nofail" and not option.startswith("x-"))
        self._system.run(
            ["mount", "--types", entry.type, "--options", options, entry.source, entry.path], 300
        ).checked()
