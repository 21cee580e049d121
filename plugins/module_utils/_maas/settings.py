"""Compare a machine's record with what is wanted, for the update, the diff and the changes that are held back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .machine import Machine, Status
from .route import Move
from .wanted import State, Wanted

_OPTION_NAMES = {
    "power_address": "bmc_address",
    "power_user": "bmc_username",
    "power_pass": "bmc_password",
    "node_id": "bmc_system_id",
}

Differences = dict[str, tuple[Any, Any]]
"""By option name: what MAAS has, and what is wanted. Fit to be shown."""


@dataclass(frozen=True)
class Comparison:
    to_update: Differences
    held_back: list[str]


def compare(machine: Machine | None, wanted: Wanted, power: Mapping[str, Any]) -> Comparison:
    differences = _differences(machine, wanted, power)
    if machine is None or not machine.has_os:
        return Comparison(differences, [])
    held_back = _needing_reinstall(machine, wanted)
    # Under another name, it may be another server. MAAS would then power the wrong one through our BMC.
    if differences and (machine.locked or "hostname" in differences):
        reason = "is locked" if machine.locked else f"is deployed as {machine.hostname}"
        return Comparison({}, [f"set {', '.join(differences)} in MAAS (the machine {reason})", *held_back])
    return Comparison(differences, held_back)


def diff(
    machine: Machine | None, wanted: Wanted, moves: list[Move], to_update: Differences
) -> tuple[dict[str, Any], dict[str, Any]]:
    changes = {"status": (machine.status.key if machine else "absent", _final_status(wanted, moves)), **to_update}
    if changes["status"][1] is None:
        del changes["status"]
    if Move.DEPLOY in moves:
        changes["distro_series"] = (machine.distro_series if machine else None, wanted.release)
    if Move.SET_ADDRESS in moves:
        changes["ip_address"] = (machine.addresses[0] if machine and machine.addresses else None, wanted.ip_address)
    before = {name: old for name, (old, _) in changes.items() if old is not None}
    return before, {name: new for name, (_, new) in changes.items()}


def _final_status(wanted: Wanted, moves: list[Move]) -> str | None:
    if not set(moves) - {Move.WAIT}:
        return None
    return {State.ENLISTED: Status.NEW, State.DEPLOYED: Status.DEPLOYED}.get(wanted.state, Status.READY).key


def _differences(machine: Machine | None, wanted: Wanted, power: Mapping[str, Any]) -> Differences:
    differences: Differences = {}
    hostname = machine.hostname.lower() if machine else None
    if wanted.hostname not in (None, hostname):
        differences["hostname"] = (hostname, wanted.hostname)
    power_type = machine.power_type if machine else ""
    if wanted.power and power_type != "redfish":
        differences["power_type"] = (power_type or None, "redfish")
    for parameter, value in wanted.power.items():
        if power.get(parameter) != value:
            differences[_OPTION_NAMES[parameter]] = (power.get(parameter) or None, value)
    if "bmc_password" in differences:
        differences["bmc_password"] = ("(old password)" if power.get("power_pass") else None, "(new password)")
    return differences


def _needing_reinstall(machine: Machine, wanted: Wanted) -> list[str]:
    if wanted.state is not State.DEPLOYED:
        return []
    changes = []
    if machine.distro_series not in (None, wanted.release):
        changes.append(f"install {wanted.release} ({machine.distro_series} is installed; release the machine first)")
    if wanted.ip_address and machine.addresses and wanted.ip_address not in machine.addresses:
        changes.append(
            f"use {wanted.ip_address} (it was deployed at {machine.addresses[0]}; release the machine first)"
        )
    return changes
