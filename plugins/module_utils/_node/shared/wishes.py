"""What the inventory says of a shared filesystem."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..._core import schema
from ..._core.errors import FleetError
from ..fstab import SHARED
from ..mounts import Mount

_SOURCES = {
    "nfs": (r"(?:\w[\w.-]*|\[[0-9A-Fa-f:.]+\]):/[\w./+=-]*", "filer:/export/home"),
    "lustre": (r"\w[\w.-]*@\w+(?:[:,]\w[\w.-]*@\w+)*:/[\w-]+(?:/[\w./+=-]*)?", "10.0.0.1@o2ib:/fs"),
}
_USUAL_OPTIONS = {"nfs": ("hard", "nosuid", "nodev"), "lustre": ("flock", "nosuid", "nodev")}
_AT_BOOT = (
    # A dead server must keep nobody from logging in.
    *("_netdev", "nofail"),
    # InfiniBand's links take a while. Jobs wait for the mount.
    *("retry=5", "x-systemd.mount-timeout=300", "x-systemd.before=slurmd.service"),
)
_MOUNT_LATER = ("bg", "noauto", "nofail", "x-systemd.automount")


def _options(value: Any, place: str) -> tuple[str, ...]:
    options = [option.strip() for text in schema.texts(value, place) for option in text.split(",")]
    for option in options:
        if not re.fullmatch(r"\w[\w.:=/@+-]*", option, re.ASCII):
            raise FleetError(f"{place} has {option!r}, which is not a mount option.")
        if option in _MOUNT_LATER:
            raise FleetError(f"{place} cannot have {option}: the role decides when it is mounted.")
    return tuple(options)


@dataclass(frozen=True)
class SharedMount:
    path: str = schema.required(schema.matching(r"(?:/[\w+-][\w.+-]*)+", "an absolute path with no / at its end"))
    source: str = schema.optional(schema.text, "")
    type: str = schema.optional(schema.one_of(*_SOURCES), "nfs")
    options: tuple[str, ...] = schema.optional(_options, ())
    state: str = schema.optional(schema.one_of("mounted", "absent"), "mounted")

    def __post_init__(self) -> None:
        pattern, example = _SOURCES[self.type]
        if self.state == "mounted" and not re.fullmatch(pattern, self.source, re.ASCII):
            hint = " For Lustre, set type: lustre." if self.type == "nfs" and "@" in self.source else ""
            raise FleetError(f"The source of {self.path} must be like {example}, not {self.source!r}.{hint}")

    @property
    def for_now(self) -> Mount:
        """Of two options that contradict each other, the later one holds."""
        return Mount(self.source, self.path, self.type, [*_USUAL_OPTIONS[self.type], *self.options])

    @property
    def for_fstab(self) -> Mount:
        return Mount(self.source, self.path, self.type, [*_AT_BOOT, *self.for_now.options, SHARED])


def without_boot_options(entry: Mount) -> Mount:
    return Mount(
        entry.source, entry.path, entry.type, [each for each in entry.options if each not in (*_AT_BOOT, SHARED)]
    )


def read_shared_mounts(values: Any, place: str) -> list[SharedMount]:
    """Those that are to go come first."""
    mounts = schema.list_of(schema.record(SharedMount))(values, place)
    paths = [mount.path for mount in mounts]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise FleetError(f"{place} has {twice} twice.")
    _refuse_nesting([mount.for_now for mount in mounts if mount.state == "mounted"])
    return sorted(mounts, key=lambda mount: mount.state != "absent")


def _refuse_nesting(mounts: list[Mount]) -> None:
    for outer in mounts:
        for inner in mounts:
            if inner is not outer and outer.holds(inner.path):
                raise FleetError(f"{inner.path} lies in {outer.path}, and would hang with it. Mount it beside that.")
