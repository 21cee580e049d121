"""The checks of drives and filesystems."""

from __future__ import annotations

from ..check import Check
from ..saved import SavedKind
from . import lustre, mounted, nvme, raid, saved, smart, space, zfs

CHECKS: tuple[Check, ...] = (
    space.SPACE,
    mounted.MOUNTS,
    lustre.LUSTRE,
    nvme.COUNT,
    smart.SMART,
    raid.MD_RAID,
    zfs.ZFS,
)
SAVED_KINDS: tuple[SavedKind, ...] = saved.SAVED_KINDS
