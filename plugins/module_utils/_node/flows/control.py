"""Start the runner detached from the task, and find it again from a later one."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Sequence
from typing import Any

from ..._core.deadline import comes_true
from ..._core.errors import FleetError
from ..._core.identifiers import normalize_guid
from ..._core.stored import StoredDocument
from ..adapters import DIRECTORY
from ..busy import why_busy
from ..detaching import fork_off
from ..locks import is_locked, take_lock
from ..system import System
from .perftest import PROGRAM, Transfer
from .runner import Runner, Timetable

_OUTCOMES_VERSION = 1
_ALREADY_RUNNING = "another burn-in is running"
_SECONDS_TO_STOP = 15
_SECONDS_FOR_THE_LOCK = 0.2


class Flows:
    """The runner holds a lock on `flows.pid` for as long as it lives, so a process id in it is never a stale one."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._lock = system.path("/run/gpufleet/flows.pid")
        self._outcomes = StoredDocument(system.path("/run/gpufleet/flows.json"), _OUTCOMES_VERSION)

    @property
    def are_running(self) -> bool:
        return is_locked(self._lock)

    def survey(self) -> dict[str, Any]:
        system, devices = self._system, {}
        for entry in system.path(DIRECTORY).glob("*"):
            with contextlib.suppress(FleetError):
                devices[normalize_guid(system.read(f"{DIRECTORY}/{entry.name}/node_guid"))] = entry.name
        busy = _ALREADY_RUNNING if self.are_running else why_busy(system, for_a_burn_in=True)
        return {"devices": devices, "busy": busy, "has_perftest": system.has_program(PROGRAM), "time": time.time()}

    def start(self, timetable: Timetable, rounds: Sequence[Sequence[Transfer]]) -> None:
        """Returns at once."""
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        with self._lock.open("a") as lock:
            if not take_lock(lock.fileno(), _SECONDS_FOR_THE_LOCK):
                raise FleetError(f"{_ALREADY_RUNNING.capitalize()}.")
            lock.truncate(0)
            self._outcomes.path.unlink(missing_ok=True)
            lock.write(str(fork_off(self._system, "burn-in", lambda: self._run(timetable, rounds))))

    def stop(self, patience: float = 0) -> None:
        """Leave the runner `patience` seconds to end by itself."""
        if self._end_within(patience):
            return
        with contextlib.suppress(ProcessLookupError, ValueError):
            os.kill(int(self._lock.read_text()), signal.SIGTERM)
        if not self._end_within(_SECONDS_TO_STOP):
            raise FleetError(f"The process in {self._lock} does not end. An adapter's driver may hang: see dmesg.")

    def outcomes(self) -> list[list[list[Any]]]:
        """The fields of each `Outcome` of the rounds that have ended."""
        return list(self._outcomes.read().get("rounds", []))

    def _end_within(self, seconds: float) -> bool:
        return comes_true(lambda: not self.are_running, seconds)

    def _run(self, timetable: Timetable, rounds: Sequence[Sequence[Transfer]]) -> None:
        runner, ended = Runner(self._system, timetable), []
        signal.signal(signal.SIGTERM, lambda *_: runner.stop("it was told to"))
        for outcomes in runner.run(rounds):
            ended.append(outcomes)
            self._outcomes.write({"rounds": ended})
