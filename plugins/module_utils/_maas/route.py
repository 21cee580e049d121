"""The way from a machine's status to the wanted state. Nothing here talks to MAAS."""

from __future__ import annotations

from enum import Enum

from .._core.errors import FleetError
from .machine import Machine, Status
from .wanted import State, Wanted


class Move(Enum):
    """The value completes the sentence "Could not ..."."""

    ENLIST = "enlist the machine"
    UPDATE = "set the machine's name and BMC settings"
    COMMISSION = "start commissioning"
    SET_STORAGE = "set the machine's disks"
    ALLOCATE = "allocate the machine"
    SET_ADDRESS = "set the machine's address"
    DEPLOY = "start the deployment"
    RELEASE = "release the machine"
    WAIT = "wait"

    @property
    def powers_on(self) -> bool:
        return self in (Move.COMMISSION, Move.DEPLOY)


_TO_READY = {
    Status.NEW: [Move.COMMISSION],
    Status.FAILED_COMMISSIONING: [Move.COMMISSION],
    Status.COMMISSIONING: [Move.WAIT],
    Status.TESTING: [Move.WAIT],
    Status.READY: [],
}
_BACK_TO_READY = {
    Status.RELEASING: [Move.WAIT],
    Status.DISK_ERASING: [Move.WAIT],
    Status.FAILED_RELEASING: [Move.RELEASE],
}
_INSTALL = [Move.SET_ADDRESS, Move.DEPLOY]
_REINSTALL = [Move.RELEASE, Move.ALLOCATE, *_INSTALL]
_OWNED = (Status.ALLOCATED, Status.DEPLOYING, Status.DEPLOYED, Status.FAILED_DEPLOYMENT)

# A status that is not listed needs a person.
_ROUTES: dict[State, dict[Status, list[Move]]] = {
    State.ENLISTED: {status: [] for status in (*_TO_READY, *_BACK_TO_READY, *_OWNED, Status.FAILED_TESTING)},
    State.COMMISSIONED: {**_TO_READY, **_BACK_TO_READY, **{status: [] for status in _OWNED}},
    State.DEPLOYED: {
        **{status: [*moves, Move.ALLOCATE, *_INSTALL] for status, moves in {**_TO_READY, **_BACK_TO_READY}.items()},
        Status.FAILED_DEPLOYMENT: _REINSTALL,
        Status.ALLOCATED: _INSTALL,
        Status.DEPLOYING: [Move.WAIT],
        Status.DEPLOYED: [],
    },
    State.RELEASED: {
        **{status: [] for status in (*_TO_READY, Status.FAILED_TESTING)},
        **_BACK_TO_READY,
        **{status: [Move.RELEASE] for status in _OWNED},
    },
    State.PASSWORD_SYNCED: {},
}

_LEAVE_RESCUE_MODE = "When the repair is over, run `maas PROFILE machine exit-rescue-mode {id}`."
_NEXT_STEPS = {
    Status.BROKEN: "Once it is repaired, run `maas PROFILE machine mark-fixed {id}`.",
    Status.FAILED_TESTING: (
        "Repair it and run `maas PROFILE machine test {id}`, "
        "or accept it with `maas PROFILE machine override-failed-testing {id}`."
    ),
    Status.FAILED_DISK_ERASING: "Its disks may still hold data. Release it in MAAS, erasing them or not.",
    Status.RESCUE_MODE: _LEAVE_RESCUE_MODE,
    Status.ENTERING_RESCUE_MODE: _LEAVE_RESCUE_MODE,
    Status.FAILED_ENTERING_RESCUE_MODE: _LEAVE_RESCUE_MODE,
    Status.FAILED_EXITING_RESCUE_MODE: _LEAVE_RESCUE_MODE,
    Status.EXITING_RESCUE_MODE: "Run again when it has left rescue mode.",
}


class NeedsAttentionError(FleetError):
    """The machine has a status that we do not get it out of. Its text is the next step."""


def is_awaited(machine: Machine, state: State) -> bool:
    return _ROUTES[state].get(machine.status, [])[:1] == [Move.WAIT]


def find_route(machine: Machine | None, wanted: Wanted, username: str) -> list[Move]:
    """Every move that is left, apart from `Move.UPDATE` and `Move.SET_STORAGE`."""
    if wanted.state is State.PASSWORD_SYNCED:
        return []
    if machine is None:
        moves = [] if wanted.state is State.RELEASED else [Move.ENLIST, *_ROUTES[wanted.state][Status.NEW]]
    else:
        moves = _route_of_known(machine, wanted, username)
    if not wanted.power and not (machine and machine.power_type) and {Move.ENLIST, Move.COMMISSION} & set(moves):
        raise FleetError("MAAS does not know this machine's BMC. Set bmc_address, bmc_username and bmc_password.")
    if wanted.ip_address is None or (machine and wanted.ip_address in machine.static_addresses):
        return [move for move in moves if move is not Move.SET_ADDRESS]
    return moves


def _route_of_known(machine: Machine, wanted: Wanted, username: str) -> list[Move]:
    if machine.status in _OWNED and machine.owner not in (None, username):
        raise FleetError(
            f"{machine.hostname} belongs to the MAAS user {machine.owner}, and the API key to {username}. "
            "Use the owner's key, or have the owner release it."
        )
    if machine.status not in _ROUTES[wanted.state]:
        next_step = _NEXT_STEPS.get(machine.status, "Bring it back to New or Ready in MAAS.")
        raise NeedsAttentionError(next_step.format(id=machine.system_id))
    moves = list(_REINSTALL if wanted.replaces(machine) else _ROUTES[wanted.state][machine.status])
    if machine.locked and set(moves) - {Move.WAIT}:
        raise FleetError(
            f"{machine.hostname} is locked in MAAS. To go on, run `maas PROFILE machine unlock {machine.system_id}`."
        )
    if Move.RELEASE in moves and machine.has_os and wanted.hostname not in (None, machine.hostname.lower()):
        raise FleetError(
            f"{wanted.mac} is deployed as {machine.hostname}, not {wanted.hostname}, and may be another server. "
            "Correct the MAC address, or release it under the name that MAAS has."
        )
    return moves
