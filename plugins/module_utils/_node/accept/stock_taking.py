"""Say how a run stands on this node, and put right what a killed runner or a reboot has left."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from itertools import islice

from ..._core.errors import FleetError, explain
from ..locks import take_lock
from ..system import System, boot_id
from . import keeper
from .holding import read_status
from .journal import Journal
from .places import BENCHES_DIRECTORY, LIVE_DIRECTORY, LOCK_FILE
from .results import Result
from .standing import RESULTS_IN_A_REPLY, Activity, Identity, Standing

_REBOOTED = "The node has rebooted or crashed. If nobody did that, look at its BMC's log and at `journalctl -b -1`."
_KILLED = "Its runner was killed. If nobody did that, look for the OOM killer in dmesg."
_NEVER_HELD = "This run has not held it."
_SECONDS_FOR_THE_LOCK = 15


def standing_of(system: System, journal: Journal, known: int) -> Standing:
    status = read_status(system)
    is_ours = status.get("run") == journal.run
    if not is_ours:
        with contextlib.nullcontext() if status else free_node(system):
            settle(system, journal)
    notes, entries = journal.notes(), tuple(islice(journal.entries(known), RESULTS_IN_A_REPLY))
    return Standing(
        is_held=is_ours,
        why_not="" if is_ours else notes.get("why_not") or _NEVER_HELD,
        activity=Activity(**status["activity"]) if is_ours and status["activity"] else None,
        entries=entries,
        has_more=len(entries) == RESULTS_IN_A_REPLY,
        identity=Identity(**notes["identity"]) if "identity" in notes else None,
        faults=Result.from_dict(notes["faults"]) if notes.get("faults") else None,
    )


def settle(system: System, journal: Journal) -> None:
    """For a run that has no runner: say why, and give every order that is left its entry."""
    if not (notes := journal.notes()):
        return
    why = notes["why_not"] or (_KILLED if notes["boot_id"] == boot_id(system) else _REBOOTED)
    with journal.locked():
        if why != notes["why_not"]:
            journal.note(why_not=why)
        journal.close_the_rest(why)


def in_words(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'Its disk'} cannot be used: {error.strerror}. Mend that, and test it again."
    return explain(error)


@contextlib.contextmanager
def free_node(system: System) -> Iterator[int]:
    """Yield the node's lock, with whatever a crash has left cleared away."""
    # Whatever sudo has set: a poll and a sweep read our files without root.
    os.umask(0o022)
    system.path(LOCK_FILE).parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(system.path(LOCK_FILE), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not take_lock(lock, _SECONDS_FOR_THE_LOCK):
            raise FleetError("A run is starting or ending on it. Try again in a minute.")
        for directory in (*system.path(BENCHES_DIRECTORY).glob("*"), system.path(LIVE_DIRECTORY)):
            keeper.clean_up(directory)
        yield lock
    finally:
        os.close(lock)
