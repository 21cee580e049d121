"""Bring one path to what is wished. A line reaches /etc/fstab only once it has been seen to mount."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..._core.commands import CommandTimeoutError
from ..._core.errors import FleetError
from ..change import Change, Diff
from ..fstab import SHARED, Fstab, line_for
from ..mounts import Mount, is_cut_off, read_mounts, refuse_to_hide
from ..system import System
from .wishes import SharedMount, without_boot_options

_SECONDS_TO_ANSWER = 20
_OPPOSITES = {"ro": "rw", "nosuid": "suid", "nodev": "dev", "soft": "hard"}
_CLIENT = {"nfs": "nfs-common", "lustre": "a Lustre client for this kernel"}


@dataclass(frozen=True)
class SharedPath:
    system: System
    wish: SharedMount
    timeout: float

    def change(self) -> Change | None:
        fstab = Fstab.of(self.system)
        recorded = self._recorded(fstab)
        if self.wish.state == "absent":
            return self._removal(recorded) if recorded else None
        fstab.refuse_strangers(self.wish.path, SHARED)
        mounted = self._mounted()
        if mounted is None:
            self._refuse_nesting()
            refuse_to_hide(self.system, self.wish.path)
            return self._change("mount of", recorded, "not mounted", self._mount_and_record)
        if not self._is_of_its_type(mounted, recorded) or not (recorded or self._is_the_same_share(mounted)):
            raise FleetError(f"{mounted.source} is mounted on {mounted.path}. Unmount it, or change `path`.")
        is_as_wished = self._is_the_same_share(mounted) and _safeguards(mounted) == _safeguards(self.wish.for_now)
        if not is_as_wished or recorded not in ([], [self.wish.for_fstab]):
            old = without_boot_options(recorded[-1]) if recorded else replace(mounted, type=self.wish.type)
            return self._change(
                "remount of", recorded, f"mounted: {line_for(mounted)}", partial(self._replace, old), True
            )
        if not recorded:
            return self._change("record of", recorded, "mounted", partial(self._record, self.wish.for_fstab))
        if self._is_stale():
            return self._change("remount of", recorded, "stale", partial(self._replace, None), True)
        return None

    def _change(
        self, noun: str, recorded: list[Mount], state: str, apply: Callable[[], None], disruptive: bool = False
    ) -> Change:
        diff = Diff(self.wish.path, _in_words(recorded, state), _in_words([self.wish.for_fstab], "mounted"))
        return Change(f"{noun} {self.wish.path}", [diff], apply, disruptive)

    def _removal(self, recorded: list[Mount]) -> Change:
        mounted = self._mounted()
        is_mounted = mounted is not None and self._is_of_its_type(mounted, recorded)

        def remove() -> None:
            if is_mounted:
                self._unmount()
            self._record(None)

        diff = Diff(self.wish.path, _in_words(recorded, "mounted" if is_mounted else "not mounted"), "")
        return Change(f"removal of {self.wish.path}", [diff], remove, disruptive=is_mounted)

    def _recorded(self, fstab: Fstab) -> list[Mount]:
        return [entry for entry in fstab.marked(SHARED) if entry.path == self.wish.path]

    def _mounted(self) -> Mount | None:
        return next((mount for mount in read_mounts(self.system) if mount.path == self.wish.path), None)

    def _refuse_nesting(self) -> None:
        """In a filesystem that the inventory does not list, or whose removal is held back."""
        for outer in read_mounts(self.system):
            if outer.can_hang and outer.path != "/" and outer.holds(self.wish.path):
                raise FleetError(f"{self.wish.path} lies in {outer.path}, where {outer.source} is still mounted.")

    def _is_of_its_type(self, mounted: Mount, recorded: list[Mount]) -> bool:
        return any(mounted.is_of_type(entry.type) for entry in (self.wish.for_now, *recorded))

    def _is_the_same_share(self, mounted: Mount) -> bool:
        """Lustre shows its servers by address, however they were named."""
        shown, wished = mounted.source.rstrip("/"), self.wish.source.rstrip("/")
        return shown.partition(":/")[2] == wished.partition(":/")[2] if self.wish.type == "lustre" else shown == wished

    def _is_stale(self) -> bool:
        try:
            return is_cut_off(self.system.run(["stat", "--file-system", self.wish.path], _SECONDS_TO_ANSWER).complaint)
        except CommandTimeoutError:
            # It could be neither unmounted nor mounted again. The checks report it.
            return False

    def _replace(self, old: Mount | None) -> None:
        self._unmount()
        try:
            self._mount_and_record()
        except FleetError as error:
            if old is None:
                raise
            with contextlib.suppress(FleetError):
                self._mount(old)
            fate = "is mounted as before" if self._mounted() else "is not mounted now"
            raise FleetError(f"{error} {old.source} {fate}.") from None

    def _mount_and_record(self) -> None:
        self._mount(self.wish.for_now)
        self._record(self.wish.for_fstab)

    def _mount(self, mount: Mount) -> None:
        if not self.system.has_program(f"mount.{mount.type}"):
            raise FleetError(f"{mount.path} cannot be mounted without {_CLIENT[mount.type]}. Install that first.")
        # While the mount is missing, jobs cannot fill the system disk instead.
        self.system.path(mount.path).mkdir(mode=0o755, parents=True, exist_ok=True)
        argv = ["mount", "--types", mount.type, "--options", ",".join(mount.options), mount.source, mount.path]
        try:
            answer = self.system.run(argv, self.timeout)
        except CommandTimeoutError:
            raise FleetError(
                f"{mount.source} was not mounted on {mount.path} within {self.timeout:g} s. Does its server run, and "
                "can this host reach it?"
            ) from None
        if answer.status != 0 or not self._mounted():
            raise FleetError(f"{mount.source} cannot be mounted on {mount.path}: {answer.complaint.rstrip('.')}.")

    def _unmount(self) -> None:
        """Never lazily or by force, which would lose what a process has yet to write."""
        path = self.wish.path
        try:
            answer = self.system.run(["umount", "--no-canonicalize", path], self.timeout)
        except CommandTimeoutError:
            raise FleetError(f"{path} cannot be unmounted while its server is silent. A reboot would do it.") from None
        if answer.status != 0:
            raise FleetError(f"{path} cannot be unmounted: {answer.complaint.rstrip('.')}. See `fuser -vm {path}`.")

    def _record(self, entry: Mount | None) -> None:
        fstab = Fstab.of(self.system)
        fstab.replacing(self._recorded(fstab), entry).write(self.system)


def _safeguards(mount: Mount) -> set[str]:
    """The options that the kernel shows just as they were given."""
    last_words = ([each for each in mount.options if each in pair][-1:] for pair in _OPPOSITES.items())
    return {word for words in last_words for word in words if word in _OPPOSITES}


def _in_words(entries: list[Mount], state: str) -> str:
    return "".join(f"{line}\n" for line in (*map(line_for, entries), state))
