"""Choose the disk for the OS, and work out what a deployment does to the others. Nothing here talks to MAAS.

MAAS has its installer wipe the signatures of every disk in the machine's record, used or not. The one way to keep a
disk is to take it out of the record.
"""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import FleetError
from .disks import Disk, DiskChoice
from .machine import Machine, Status
from .route import Move
from .wanted import Wanted

_DISKS_NOT_READ_YET = (Status.NEW, Status.COMMISSIONING, Status.FAILED_COMMISSIONING, Status.TESTING)


class MissingDiskError(FleetError):
    """The record may be older than a repair."""

    kind = "root_disk"


@dataclass(frozen=True)
class StoragePlan:
    wiped: tuple[Disk, ...]
    kept: tuple[Disk, ...] = ()
    new_root: Disk | None = None
    """None if MAAS's layout is right as it is."""


def route_with_storage(
    machine: Machine | None, wanted: Wanted, moves: list[Move], may_commission: bool
) -> tuple[list[Move], StoragePlan | None]:
    """The plan is None until MAAS has seen the disks."""
    if Move.DEPLOY not in moves:
        return moves, None
    # Commissioning puts the layout on a disk of MAAS's choosing, which may be one with data.
    relies_on_layout = wanted.keep_other_disks and not wanted.root_disk
    if machine is None or machine.status in _DISKS_NOT_READ_YET:
        if relies_on_layout:
            raise FleetError("MAAS does not know which disk is the OS's. Name it in os_root_disk (root_disk).")
        return moves, None
    try:
        plan = _plan_storage(machine.disks, wanted)
    except MissingDiskError:
        if may_commission and machine.status is Status.READY and not relies_on_layout:
            return [Move.COMMISSION, *moves], None
        raise
    if relies_on_layout and not machine.has_os and wanted.former_os_disks not in (None, [plan.wiped[0].serial]):
        raise FleetError(
            f"MAAS's layout is on {plan.wiped[0]}, which may hold data: the OS is not known to have been there. "
            f"It has {_listed(machine.disks)}. Name the one to wipe in os_root_disk (root_disk)."
        )
    if not (plan.new_root or plan.kept):
        return moves, plan
    # MAAS lets storage be changed only while the machine is Ready.
    if machine.status is Status.ALLOCATED:
        moves = [Move.RELEASE, Move.ALLOCATE, *moves]
    ready = moves.index(Move.ALLOCATE)
    return [*moves[:ready], Move.SET_STORAGE, *moves[ready:]], plan


def _plan_storage(disks: tuple[Disk, ...], wanted: Wanted) -> StoragePlan:
    if not disks:
        raise MissingDiskError("MAAS found no disk in it. Check that its drives are fitted and seated, then run again.")
    if not (wanted.root_disk or wanted.keep_other_disks):
        return StoragePlan(wiped=disks)
    root = _chosen(disks, wanted.root_disk) if wanted.root_disk else _only_disk_in_use(disks)
    others = tuple(disk for disk in disks if disk is not root)
    is_alone = root.is_used and not any(disk.is_used for disk in others)
    is_laid_out = root.is_boot and (is_alone or (root.holds_root and not wanted.keep_other_disks))
    new_root = None if is_laid_out else root
    return StoragePlan((root,), others, new_root) if wanted.keep_other_disks else StoragePlan(disks, (), new_root)


def _chosen(disks: tuple[Disk, ...], choice: DiskChoice) -> Disk:
    matching = [disk for disk in disks if choice.matches(disk)]
    if not matching:
        raise MissingDiskError(
            f"No disk has {choice}, so it is not installed. MAAS found {_listed(disks)}. "
            "Fit or reseat the boot drive, or correct os_root_disk (root_disk), then run again."
        )
    if len(matching) > 1:
        raise FleetError(
            f"{len(matching)} disks have {choice}, so it is not installed. MAAS found {_listed(disks)}. "
            "Choose one by its serial in os_root_disk (root_disk)."
        )
    return matching[0]


def _only_disk_in_use(disks: tuple[Disk, ...]) -> Disk:
    used = [disk for disk in disks if disk.is_used]
    if len(used) != 1:
        raise FleetError(
            f"MAAS's layout uses {len(used)} disks, so the data drives cannot be told from the OS's. "
            f"It has {_listed(disks)}. Name the one to wipe in os_root_disk (root_disk)."
        )
    return used[0]


def _listed(disks: tuple[Disk, ...]) -> str:
    return ", ".join(map(str, disks))
