"""Take one machine as far along its route as it can go without waiting."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .._core.errors import FleetError, redact
from .._core.steps import Step, Target
from .api import MaasApi
from .client import RefusedError, UnavailableError
from .diagnosis import diagnose, passing_failure
from .history import History
from .machine import Machine, Status, describe
from .route import Move, NeedsAttentionError, find_route, is_awaited
from .settings import compare, diff
from .site import Site
from .storage import StoragePlan, route_with_storage
from .wanted import State, Wanted

WAITING_FOR_MAAS = "MAAS to answer"
_MOST_SETBACKS = 5
# How long the caller's finding that a machine is idle is believed.
_IDLE_SECONDS = 600
_WAITS = {
    Status.COMMISSIONING: "commissioning",
    Status.TESTING: "hardware tests",
    Status.DEPLOYING: "deployment",
    Status.RELEASING: "release",
    Status.DISK_ERASING: "disk erasure",
}


@dataclass(frozen=True)
class Shared:
    """What the journeys of one pass have in common."""

    api: MaasApi
    site: Site
    username: str
    check_mode: bool
    went_silent: threading.Event = field(default_factory=threading.Event)
    """Once a write gets no answer, the others wait for the next pass instead of a timeout each."""


class Journey:
    def __init__(
        self, shared: Shared, target: Target, wanted: Wanted, machine: Machine | None, power: Mapping[str, Any]
    ) -> None:
        self._shared = shared
        self._api = shared.api
        self._wanted = wanted
        self._machine = machine
        self._power = power
        self._has_turn = target.has_turn
        self._is_first_pass = not target.memo
        self._history = History(**target.memo)
        self._step = Step()
        self._storage: StoragePlan | None = None

    def advance(self) -> Step:
        try:
            self._travel()
        except NeedsAttentionError as next_step:
            raise FleetError(f"{self._redacted(diagnose(self._api, self._known))} {next_step}") from None
        except UnavailableError:
            if self._is_first_pass:
                raise
            self._step.waiting_for = WAITING_FOR_MAAS
        deployed = self._machine is not None and self._machine.status is Status.DEPLOYED
        seen_installing = self._history.saw_deploying or Move.DEPLOY.name in self._history.witnessed
        result = {
            **describe(self._machine, self._wanted.mac),
            "newly_deployed": deployed and seen_installing,
            "retried": self._history.retried,
            "wiped_disks": self._history.wiped_disks,
            "kept_disks": self._history.kept_disks,
        }
        return replace(self._step, result=result, memo=asdict(self._history))

    @property
    def _known(self) -> Machine:
        if self._machine is None:
            raise FleetError("The machine has disappeared from MAAS. Run again to enlist it.")
        return self._machine

    def _redacted(self, text: str) -> str:
        return redact(text, [self._wanted.power.get("power_pass", "")])

    def _travel(self) -> None:
        moves = self._plan()
        if self._is_first_pass:
            self._shared.site.check(self._machine, self._wanted, moves)
        if self._shared.check_mode:
            self._step.changed = bool(set(moves) - {Move.WAIT})
            return
        while moves and self._may_make(moves[0]) and self._attempt(moves[0]):
            moves = self._plan()

    def _plan(self) -> list[Move]:
        machine, wanted = self._machine, self._wanted
        if machine:
            self._history.observe(machine)
            if self._history.failed_in_this_run(machine) and wanted.state is not State.ENLISTED:
                self._retry_or_give_up(machine)
        moves = find_route(machine, wanted, self._shared.username)
        may_commission = not (self._shared.check_mode or self._history.has_seen(Move.COMMISSION))
        moves, self._storage = route_with_storage(machine, wanted, moves, may_commission)
        if self._storage:
            self._history.note_disks(self._storage)
        if self._history.was_undone(moves):
            raise NeedsAttentionError("Somebody undid this run's work in MAAS. Run again if that was a mistake.")

        to_update = {}
        # While MAAS is busy with a machine, its scripts may still overwrite the settings.
        if Move.ENLIST in moves or (machine and not is_awaited(machine, wanted.state)):
            comparison = compare(machine, wanted, self._power)
            to_update, self._step.pending = comparison.to_update, comparison.held_back
        if self._step.before is None:
            self._step.before, self._step.after = diff(machine, wanted, moves, to_update, self._storage)
        if machine and to_update and Move.UPDATE.name not in self._history.made:
            return [Move.UPDATE, *moves]
        return moves

    def _retry_or_give_up(self, machine: Machine) -> None:
        may_retry = self._wanted.state is not State.RELEASED and self._history.may_retry(machine, self._wanted.retries)
        reason = passing_failure(self._api, machine) if may_retry else None
        if reason is None:
            attempts = len(self._history.retried) + 1
            count = f"That was attempt {attempts} of this run. " if attempts > 1 else ""
            raise NeedsAttentionError(f"{count}Put that right and run again, which makes a fresh attempt.")
        self._history.start_again(machine, self._redacted(reason))

    def _may_make(self, move: Move) -> bool:
        if move is Move.WAIT:
            self._step.waiting_for = _WAITS[self._known.status]
        elif self._shared.went_silent.is_set() or time.time() < self._history.not_before:
            self._step.waiting_for = WAITING_FOR_MAAS
        elif move.powers_on and not self._has_turn:
            self._step.waiting_for, self._step.wants_turn = "a turn to power on", True
        return not self._step.waiting_for

    def _attempt(self, move: Move) -> bool:
        """After a setback, only the next pass's fresh reading decides whether the move is sent again."""
        try:
            self._make(move)
        except UnavailableError as error:
            if error.outcome_unknown:
                self._shared.went_silent.set()
                self._history.witness(move)
                self._step.changed = True
            self._history.not_before = time.time() + error.retry_after
            self._set_back(move, error)
            return False
        except RefusedError as error:
            if not self._has_moved_meanwhile():
                raise FleetError(f"Could not {move.value}. {error}") from None
            self._set_back(move, error)
            return False
        self._history.made.append(move.name)
        self._step.changed = True
        return True

    def _set_back(self, move: Move, error: FleetError) -> None:
        if self._history.count_setback(move) >= _MOST_SETBACKS:
            raise FleetError(f"Could not {move.value} in {_MOST_SETBACKS} attempts. {error}")
        self._step.waiting_for = WAITING_FOR_MAAS

    def _has_moved_meanwhile(self) -> bool:
        """It may have enlisted itself, or a request that we took for lost may have arrived late."""
        now = self._api.machines_by_mac([self._wanted.mac]).get(self._wanted.mac)
        return _stage(now) != _stage(self._machine)

    def _make(self, move: Move) -> None:
        api, wanted = self._api, self._wanted
        if move is Move.ENLIST:
            self._machine, self._power = api.enlist(wanted), wanted.power
        elif move is Move.UPDATE and wanted.state is State.PASSWORD_SYNCED:
            self._machine, self._power = api.set_bmc_password(self._known, wanted.power["power_pass"]), wanted.power
        elif move is Move.UPDATE:
            self._machine, self._power = api.update(self._known, wanted), wanted.power
        elif move is Move.COMMISSION:
            self._machine = api.commission(self._known)
        elif move is Move.SET_STORAGE and self._storage:
            self._set_storage(self._storage)
        elif move is Move.ALLOCATE:
            self._machine = api.allocate(self._known)
        elif move is Move.SET_ADDRESS and wanted.ip_address:
            subnet_id = self._shared.site.subnet_of(wanted.ip_address, self._known)
            api.set_static_address(self._known, wanted.ip_address, subnet_id)
            self._machine = replace(self._known, static_addresses=(wanted.ip_address,))
        elif move is Move.DEPLOY:
            self._shared.site.add_ssh_keys(wanted.ssh_authorized_keys)
            self._machine = api.deploy(self._known, wanted)
        elif move is Move.RELEASE:
            self._release()

    def _set_storage(self, storage: StoragePlan) -> None:
        if storage.new_root:
            self._api.set_root_disk(self._known, storage.new_root, self._wanted.storage_layout)
        for disk in storage.kept:
            self._api.forget_disk(self._known, disk)
        self._machine = self._api.machine(self._known.system_id)

    def _release(self) -> None:
        if self._wanted.replaces(self._known) and time.time() - self._history.began > _IDLE_SECONDS:
            raise FleetError(
                f"MAAS did not release it within {_IDLE_SECONDS} s, and it may have been given a job since. Run again."
            )
        self._shared.site.check_release(self._wanted)
        # MAAS would release it even if it had been deployed since this pass listed it.
        if self._wanted.state is not State.RELEASED and self._has_moved_meanwhile():
            raise RefusedError("Its status keeps changing. Is another run at work?")
        self._machine = self._api.release(self._known)


def _stage(machine: Machine | None) -> tuple[Status, int | None] | None:
    return (machine.status, machine.installation_id) if machine else None
