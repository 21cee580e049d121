"""What this run has done and seen for one machine. It travels from pass to pass as the step's memo."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from .machine import Machine, Status
from .route import Move
from .storage import StoragePlan

_UNDER_WAY = {Status.COMMISSIONING: Move.COMMISSION, Status.DEPLOYING: Move.DEPLOY, Status.RELEASING: Move.RELEASE}
_FAILED = {
    Status.FAILED_COMMISSIONING: Move.COMMISSION,
    Status.FAILED_DEPLOYMENT: Move.DEPLOY,
    Status.FAILED_RELEASING: Move.RELEASE,
}
_REPEATED_AFTER = {
    Status.FAILED_COMMISSIONING: (Move.COMMISSION,),
    Status.FAILED_DEPLOYMENT: (Move.RELEASE, Move.SET_STORAGE, Move.ALLOCATE, Move.SET_ADDRESS, Move.DEPLOY),
}


@dataclass
class History:
    """Moves are kept by name, since a memo is JSON."""

    began: float = field(default_factory=time.time)
    made: list[str] = field(default_factory=list)
    """Moves that MAAS confirmed."""
    witnessed: list[str] = field(default_factory=list)
    """Moves that were seen under way, whoever made them, or whose reply was lost."""
    setbacks: dict[str, int] = field(default_factory=dict)
    """How often each move met a passing fault."""
    not_before: float = 0
    """When MAAS asked to be tried again, in seconds since the epoch."""
    saw_deploying: bool = False
    retried: list[str] = field(default_factory=list)
    """Why each attempt failed that was followed by another."""
    wiped_disks: list[str] = field(default_factory=list)
    kept_disks: list[str] = field(default_factory=list)

    def observe(self, machine: Machine) -> None:
        if machine.status in _UNDER_WAY:
            self.witness(_UNDER_WAY[machine.status])
        self.saw_deploying |= machine.status is Status.DEPLOYING

    def witness(self, move: Move) -> None:
        if move.name not in self.witnessed:
            self.witnessed.append(move.name)

    def count_setback(self, move: Move) -> int:
        self.setbacks[move.name] = self.setbacks.get(move.name, 0) + 1
        return self.setbacks[move.name]

    def failed_in_this_run(self, machine: Machine) -> bool:
        """A failure from before the run earns one fresh attempt. This kind uses up a retry."""
        return machine.status in _FAILED and self.has_seen(_FAILED[machine.status])

    def has_seen(self, move: Move) -> bool:
        return move.name in (*self.made, *self.witnessed)

    def may_retry(self, machine: Machine, retries: int) -> bool:
        return machine.status in _REPEATED_AFTER and len(self.retried) < retries

    def start_again(self, machine: Machine, reason: str) -> None:
        repeated = {move.name for move in _REPEATED_AFTER[machine.status]}
        self.made = [name for name in self.made if name not in repeated]
        self.witnessed = [name for name in self.witnessed if name not in repeated]
        self.saw_deploying = False
        self.retried = [*self.retried, reason]

    def note_disks(self, storage: StoragePlan) -> None:
        self.wiped_disks = list(map(str, storage.wiped))
        # A disk that is kept leaves MAAS's record, and so the later plans.
        self.kept_disks = list(dict.fromkeys([*self.kept_disks, *map(str, storage.kept)]))

    def was_undone(self, moves: list[Move]) -> bool:
        """Whether somebody else aborted or released what we were waiting for. We do not fight them."""
        return (self.saw_deploying and Move.DEPLOY in moves) or any(move.name in self.made for move in moves)
