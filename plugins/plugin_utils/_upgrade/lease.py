"""One upgrade at a time. The ledger's lock ends with each task, so a memo names the run that is under way."""

from __future__ import annotations

import os
import socket
from dataclasses import asdict, dataclass
from pathlib import Path

from ...module_utils._core.errors import FleetError
from ...module_utils._node.system import System, boot_id
from .._ledger.ledger import Ledger
from .._ledger.records import Changes
from .._report.text import duration

_MEMO = "upgrade_run"
_VERSION = 1
# Longer than the firmware of a batch may take, during which a run writes nothing.
_SILENCE_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Runner:
    host: str
    boot: str | None
    pid: int
    started: str | None
    """Tells the process from a later one with its id."""

    @classmethod
    def this_run(cls) -> Runner:
        """A task runs in a child of ansible-playbook."""
        return cls(socket.gethostname(), boot_id(System()), os.getppid(), _start_of(os.getppid()))

    def has_ended(self, asker: Runner) -> bool:
        """False also where the asker cannot see it."""
        if self.host != asker.host or self.started is None:
            return False
        return self.boot != asker.boot or _start_of(self.pid) != self.started


def claim(ledger: Ledger, runner: Runner, now: float, take_over: bool = False) -> None:
    """Call this under the lock, before each step."""
    memo = ledger.memo(_MEMO)
    if memo is not None and memo["version"] > _VERSION:
        raise FleetError("The ledger's record of upgrades is from a newer gpufleet.cluster. Upgrade that first.")
    if memo is not None and not take_over:
        other, silence = Runner(**memo["runner"]), now - memo["heard_at"]
        if other != runner and not other.has_ended(runner) and silence < _SILENCE_SECONDS:
            raise FleetError(
                f"Another upgrade is under way, as process {other.pid} on {other.host}. It was heard from "
                f"{duration(silence)} ago. If it has ended, run again with -e upgrade_take_over=true."
            )
    ledger.write(Changes(memos={_MEMO: {"version": _VERSION, "runner": asdict(runner), "heard_at": now}}))


def release(ledger: Ledger) -> None:
    ledger.write(Changes(memos={_MEMO: None}))


def _start_of(pid: int) -> str | None:
    try:
        state, *others = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
    except (OSError, ValueError):
        return None
    return None if state == "Z" else others[18]
