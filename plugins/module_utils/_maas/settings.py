"""Compare a machine's record with what is wanted, for the update, the diff and the changes that are held back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .machine import Machine, Status
from .route import Move
from .storage import StoragePlan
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
    if machine and wanted.state is State.PASSWORD_SYNCED:
        return _compare_password(machine, differences)
    if machine is None or not machine.has_os:
        return Comparison(differences, [])
    held_back = _needing_reinstall(machine, wanted)
    # Under another name, it may be another server. MAAS would then power the wrong one through our BMC.
    if differences and (machine.locked or "hostname" in differences):
        reason = "is locked" if machine.locked else f"is deployed as {machine.hostname}"
        return Comparison({}, [f"set {', '.join(differences)} in MAAS (the machine {reason})", *held_back])
    return Comparison(differences, held_back)


def _compare_password(machine: Machine, differences: Differences) -> Comparison:
    # MAAS may have an account of its own, or none.
    if "bmc_password" not in differences or "bmc_username" in differences:
        return Comparison({}, [])
    # With a wrong node_mac, MAAS would lock another server's account by trying our password on it.
    if {"hostname", "bmc_address"} <= differences.keys():
        return Comparison({}, [f"set bmc_password in MAAS (it has this MAC as {machine.hostname}, with another BMC)"])
    if machine.locked:
        return Comparison({}, ["set bmc_password in MAAS (the machine is locked)"])
    return Comparison({"bmc_password": differences["bmc_password"]}, [])


def diff(
    machine: Machine | None, wanted: Wanted, moves: list[Move], to_update: Differences, storage: StoragePlan | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    changes = {"status": (machine.status.key if machine else "absent", _final_status(wanted, moves)), **to_update}
    if changes["status"][1] is None:
        del changes["status"]
    if Move.DEPLOY in moves:
        changes["distro_series"] = (machine.distro_series if machine else None, wanted.release)
    if machine and wanted.replaces(machine):
        changes["installation_id"] = (machine.installation_id, "(new)")
    if storage:
        changes.update(_storage_changes(storage))
    if Move.SET_ADDRESS in moves:
        changes["ip_address"] = (machine.addresses[0] if machine and machine.addresses else None, wanted.ip_address)
    before = {name: old for name, (old, _) in changes.items() if old is not None}
    return before, {name: new for name, (_, new) in changes.items()}


def _storage_changes(storage: StoragePlan) -> Differences:
    changes = {
        "root_disk": storage.new_root and str(storage.new_root),
        "wiped_disks": list(map(str, storage.wiped)),
        "kept_disks": list(map(str, storage.kept)),
    }
    return {name: (None, value) for name, value in changes.items() if value}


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
    if wanted.state is not State.DEPLOYED or wanted.replaces(machine):
        return []
    changes = []
    if machine.distro_series not in (None, wanted.release):
        changes.append(f"install {wanted.release} ({machine.distro_series} is installed; release the machine first)")
    if wanted.ip_address and machine.addresses and wanted.ip_address not in machine.addresses:
        changes.append(
            f"use {wanted.ip_address} (it was deployed at {machine.addresses[0]}; release the machine first)"
        )
    return changes
