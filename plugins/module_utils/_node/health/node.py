"""What a check has to work with."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..._core.commands import Completed
from ..system import System
from .check import Check, NotApplicableError
from .memory import Memory
from .settings import Settings

Reading = TypeVar("Reading")
Source = Callable[["Probe"], Reading]
"""Reads one thing from the host. Checks touch the host through sources alone."""


class NotSavedError(NotApplicableError):
    """Saved output is being judged, and it does not hold this."""


@dataclass
class Probe:
    """The host during one pass, as a source sees it."""

    system: System
    settings: Settings
    memory: Memory
    saved: Mapping[Source[Any], Any] | None = None
    """Readings from a file, in place of the host's. One that is an exception is raised."""
    _readings: dict[Source[Any], Future[Any]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, *argv: str) -> Completed:
        return self.system.run(argv, timeout=self.settings.timeout)

    def read(self, source: Source[Reading]) -> Reading:
        """Ask a source only once in a pass. Everyone gets the same answer, or the same error."""
        reading: Reading = self._ask(source).result()
        return reading

    def start(self, *sources: Source[Any]) -> None:
        """Have these read side by side, so that their tools' times do not add up."""
        for source in sources:
            threading.Thread(target=self._ask, args=[source], daemon=True).start()

    def _ask(self, source: Source[Any]) -> Future[Any]:
        own: Future[Any] = Future()
        with self._lock:
            reading = self._readings.setdefault(source, own)
        if reading is own:
            try:
                own.set_result(source(self) if self.saved is None else _saved_reading(self.saved, source))
            except Exception as error:
                own.set_exception(error)
        return reading


def _saved_reading(saved: Mapping[Source[Any], Any], source: Source[Any]) -> Any:
    reading = saved.get(source, NotSavedError("the file does not hold what it needs"))
    if isinstance(reading, Exception):
        raise reading
    return reading


class Node:
    """The host during one pass, as one check sees it."""

    def __init__(self, probe: Probe, check: Check) -> None:
        self.settings = probe.settings
        self.profile = probe.settings.profile
        self.read = probe.read
        self.start = probe.start
        self.facts: dict[str, str] = {}
        """What a sweep compares across the fleet, such as `driver`. Equal hosts give equal texts."""
        self.parts: dict[str, str] = {}
        """Serial numbers by slot. A slot's name holds the component that findings give for it."""
        self.seen: dict[str, dict[str, Any]] = {}
        """By section: what a profile would have to say to describe this host."""
        self._check = check
        self._memory = probe.memory

    def threshold(self, name: str) -> float:
        return self.settings.threshold(self._check.name, name, self._check.thresholds[name].default)

    def growth(self, component: str, counter: str, value: int, minutes: float, lasting: bool = False) -> int:
        """Note a counter, and return how much it has risen in the last minutes. A first reading has not risen.

        A reboot starts the count anew, unless the counter is `lasting`.
        """
        return self._memory.growth(self._check.name, component, counter, value, minutes * 60, lasting)

    def lasted(self, condition: str) -> float:
        """Note that a condition holds, and return for how many seconds every pass has said so."""
        return self._memory.lasted(self._check.name, condition)
