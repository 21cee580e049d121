"""Bring a server's history up to date with its readings, and judge both."""

from __future__ import annotations

import contextlib
import copy
import time
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._bmc.health.readings import Readings
from ...module_utils._core.durations import HOUR
from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import unless_placeholder
from ...module_utils._node.health.result import Health
from ...module_utils._node.health.settings import Settings
from .._fleet.state_dir import locked
from .check import Case
from .engine import judge, judge_unanswered
from .faults import EVENTS, HOURS
from .history import History, HistoryFile
from .known_parts import follow_parts
from .log_cursor import expire, follow_log, needs_more


@dataclass
class Examiner:
    """Make it before the BMCs are read."""

    state_dir: Path
    is_read_only: bool = False
    acknowledge: bool = False
    started_at: float = field(default_factory=time.time)
    acknowledged: set[str] = field(default_factory=set)
    """The hosts for which there was something to acknowledge."""

    def needs_more_of_the_log(self, name: str, readings: Readings) -> bool:
        return readings.log.has_older and needs_more(self._file(name, readings.serial).read(), readings.log)

    def examine(self, name: str, readings: Readings, settings: Settings) -> Health:
        file = self._file(name, readings.serial)
        with contextlib.nullcontext() if self.is_read_only else locked(self.state_dir):
            now, stored = time.time(), file.read()
            history = copy.deepcopy(stored)
            if self.acknowledge:
                history.acknowledge()
                self.acknowledged.update([name] if history != stored else [])
            # Readings that an overlapping run has overtaken would move the cursor back, and make old entries new.
            if not self.started_at < stored.saved_at <= now:
                follow_parts(history, readings, now)
                follow_log(history, readings, now, _window_seconds(settings))
            if history != stored and not history.damage and not self.is_read_only:
                history.saved_at = now
                try:
                    file.write(history)
                except FleetError as error:
                    history.damage = str(error)
        return judge(Case(readings, settings, history, now))

    def without_readings(self, serial: str | None, reason: str, settings: Settings) -> Health:
        now, history = time.time(), HistoryFile(self.state_dir, serial).read() if serial else History()
        expire(history, now, _window_seconds(settings))
        return judge_unanswered(reason, history, settings, now)

    def _file(self, name: str, serial: str | None) -> HistoryFile:
        """Servers that all have the same filler for a serial must not share a history."""
        return HistoryFile(self.state_dir, unless_placeholder(serial) or f"no-serial-{name}")


def _window_seconds(settings: Settings) -> float:
    return settings.thresholds.get(EVENTS.name, {}).get("hours", HOURS.default) * HOUR
