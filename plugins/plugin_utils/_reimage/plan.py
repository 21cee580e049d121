"""Decide whether a host may be wiped, or is in the middle of a reimage that only has to be finished."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import unless_placeholder
from .._bringup.holds import HandsOff
from .progress import DONE, INSTALLED, INSTALLING, Progress

_RESUME_SECONDS = 24 * 3600
_AT_REST = ("deployed", "ready", "allocated", "failed_deployment", "failed_releasing")


class Need(Enum):
    WIPE = "wipe"
    FINISH_INSTALLING = "finish installing"
    CONFIGURE = "configure"


@dataclass(frozen=True)
class Observation:
    name: str
    node: Mapping[str, Any]
    """As `node_info` returns it."""
    bmc: Mapping[str, Any]
    """As `bmc_info` returns it, which has confirmed `node_serial`."""
    machine: Mapping[str, Any]
    """As `maas_machine_info` returns it, with its hardware."""
    now: float
    os_serial: str | None = None
    has_root_disk_choice: bool = False
    may_be_unreachable: bool = False
    again: bool = False
    progress: Mapping[str, Progress | None] = field(default_factory=dict)
    """Of every host that this run names."""
    hands_off: HandsOff | None = None

    @property
    def os_disks(self) -> list[str]:
        """Of a machine that is not deployed, the layout may be on a data drive: commissioning moves it."""
        disks = self.machine["disks"] if self.machine["status"] == "deployed" else []
        return [disk["serial"] for disk in disks if disk["in_layout"]]

    @property
    def installation(self) -> int | None:
        return self.machine["installation_id"] if self.machine["status"] == "deployed" else None


def decide(seen: Observation) -> Need:
    if seen.hands_off:
        raise FleetError(seen.hands_off.refusal("reinstalled"))
    _confirm_identity(seen)
    earlier = None if seen.again else seen.progress.get(seen.name)
    need = _left_to_do(seen, earlier) if earlier else None
    if need is None:
        _allow_wiping(seen)
        return Need.WIPE
    if seen.machine["status"] == "failed_releasing":
        # MAAS could not power it off, so the old OS may still be at work.
        _refuse_unless_idle(seen)
    elif seen.machine["status"] != "deployed":
        _refuse_if_busy(seen)
    return need


def _left_to_do(seen: Observation, earlier: Progress) -> Need | None:
    """None if this is a new reimage."""
    is_deployed = seen.machine["status"] == "deployed"
    is_recent = seen.now - earlier.updated < _RESUME_SECONDS
    if is_deployed and seen.installation == earlier.replaces:
        # It was never released, and may have been given a job since.
        return None
    if earlier.stage == INSTALLING:
        lacks_only_its_key = is_deployed and seen.node["login"] != "ok"
        return Need.FINISH_INSTALLING if is_recent or lacks_only_its_key else None
    is_unfinished = earlier.stage == INSTALLED or _waits_for_others(seen, earlier)
    return Need.CONFIGURE if is_deployed and is_recent and is_unfinished else None


def _waits_for_others(seen: Observation, earlier: Progress) -> bool:
    """The same command, run again for a host that failed, must not wipe those that succeeded."""
    others = [progress for name, progress in seen.progress.items() if name in earlier.named]
    return any(not other or other.stage != DONE or other.updated < earlier.started for other in others)


def _confirm_identity(seen: Observation) -> None:
    # Dell has the service tag where others have the serial number.
    at_bmc = {_plain(seen.bmc.get(key)) for key in ("serial", "serial_number")}
    witnesses = {
        "The OS that answers at its address": (seen.os_serial, "ansible_host"),
        "The machine that MAAS has under its MAC address": (seen.machine["serial"], "node_mac"),
    }
    for witness, (serial, variable) in witnesses.items():
        if unless_placeholder(serial) and _plain(serial) not in at_bmc:
            raise FleetError(
                f"{witness} has the serial {str(serial).strip()}, but its BMC has {seen.bmc['serial']}. "
                f"These are two servers, so neither is wiped. Correct {variable} or bmc_address."
            )


def _plain(serial: str | None) -> str:
    return (serial or "").strip().casefold()


def _allow_wiping(seen: Observation) -> None:
    status = seen.machine["status"]
    if status in ("absent", "new"):
        raise FleetError("MAAS has never commissioned it. If it is empty, site.yml installs it.")
    if status not in _AT_REST:
        raise FleetError(f"MAAS has it as {status}. Let that finish or deal with it in MAAS, then run again.")
    if status == "deployed" and seen.installation is None:
        raise FleetError(
            "MAAS did not install its OS. Once it is idle, release and commission it in MAAS, with disk erasing off. "
            "Then set os_root_disk and run again."
        )
    if status != "deployed" and not seen.has_root_disk_choice:
        raise FleetError(f"MAAS has it as {status}, so which disk is the OS's is not known. Name it in os_root_disk.")
    _refuse_unless_idle(seen)


def _refuse_unless_idle(seen: Observation) -> None:
    _refuse_if_busy(seen)
    if seen.node["login"] != "ok" and not seen.may_be_unreachable:
        reason = seen.node.get("reason") or "It runs MAAS's installer."
        raise FleetError(
            f"Whether it runs a job cannot be told, so it is not wiped. {reason} "
            f"If you know that it runs none, add -e reimage_unreachable={seen.name}."
        )


def _refuse_if_busy(seen: Observation) -> None:
    if seen.node["login"] == "ok" and seen.node.get("busy") is not False:
        reason = seen.node.get("hold_reason") or "busy"
        raise FleetError(f"It is, or may be, running a job ({reason}), so it is not wiped. Drain it, then run again.")
