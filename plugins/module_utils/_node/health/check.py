"""What a check is, and what it has to work with."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..._core.errors import FleetError
from ..._core.findings import Action, Verdict
from ..._core.profiles import Profile
from ..system import System

Reading = TypeVar("Reading")


class NotApplicableError(Exception):
    """This host has nothing for the check to judge. The text says why."""


@dataclass(frozen=True)
class Expectations:
    profile: Profile = field(default_factory=Profile)
    disk_degraded_percent: int = 85
    disk_faulty_percent: int = 95
    require_docker: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.disk_degraded_percent <= self.disk_faulty_percent <= 100:
            raise FleetError(
                f"disk_degraded_percent ({self.disk_degraded_percent}) and disk_faulty_percent "
                f"({self.disk_faulty_percent}) must be between 1 and 100, and the first must not be the larger."
            )


class Node:
    """The host during one pass."""

    def __init__(self, system: System, expected: Expectations, timeout: float) -> None:
        self.expected = expected
        self._system = system
        self._timeout = timeout
        self._readings: dict[object, Future[Any]] = {}
        self._lock = threading.Lock()

    def read(self, source: Callable[[System, float], Reading]) -> Reading:
        """Ask a source only once in a pass. Every check gets the same answer, or the same error."""
        own: Future[Reading] = Future()
        with self._lock:
            reading: Future[Reading] = self._readings.setdefault(source, own)
        if reading is own:
            try:
                own.set_result(source(self._system, self._timeout))
            except Exception as error:
                own.set_exception(error)
        return reading.result()


@dataclass(frozen=True)
class Problem:
    """A finding, before the engine adds the name of its check."""

    code: str
    component: str
    verdict: Verdict
    action: Action
    message: str
    evidence: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    judge: Callable[[Node], Iterable[Problem]]
    """Yields what is wrong. If it then raises FleetError, that stands and the rest is `unknown`."""
