"""The run's record. A job that Slurm has requeued goes on with it."""

from __future__ import annotations

import math
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..._core.durations import DAY
from ..._core.errors import FleetError
from ..._core.stored import StoredDocument

RUN_VERSION = 1
RUNNING, REQUEUED, FINISHED, FAILED, INTERRUPTED = "running", "requeued", "finished", "failed", "interrupted"


@dataclass
class Record:
    name: str
    state: str = RUNNING
    summary: str = ""
    started_at: float = field(default_factory=time.time)
    attempts: list[dict[str, Any]] = field(default_factory=list)
    first_attempt: int = 0
    """Earlier ones belong to a run of the same name that has ended."""
    restarts_in_vain: int = 0
    requeues: int = 0
    """Since the last attempt."""
    excluded: list[str] = field(default_factory=list)
    """By the last requeue."""
    excluded_at: dict[str, list[float]] = field(default_factory=dict)
    """By host: when a requeue was told to leave it out."""
    diverged_at: int | None = None
    suspects: dict[str, str] = field(default_factory=dict)
    """Why, by host."""
    useful_seconds: float = 0

    @classmethod
    def load(cls, directory: Path, name: str, is_requeued: bool) -> Record:
        stored = _document(directory).read()
        try:
            earlier = cls(**stored) if stored else cls(name)
        except TypeError:
            raise FleetError(f"{_document(directory).path} is damaged. Remove it, or choose another --name.") from None
        if is_requeued:
            if earlier.state == REQUEUED:
                # They were left behind. One that the job gets again is judged afresh.
                earlier.suspects = {}
            earlier.state = RUNNING
            return earlier
        return cls(name, attempts=earlier.attempts, first_attempt=len(earlier.attempts))

    @property
    def restarts(self) -> int:
        return max(0, len(self.attempts) - self.first_attempt - 1)

    def note_attempt(self, attempt: dict[str, Any]) -> None:
        self.attempts.append(attempt)
        self.requeues = 0

    def note_failure(self, has_advanced: bool) -> None:
        self.restarts_in_vain = 0 if has_advanced or not self.restarts else self.restarts_in_vain + 1

    def restarts_in_a_day(self, now: float) -> int:
        return sum(attempt["started_at"] > now - DAY for attempt in self.attempts[self.first_attempt + 1 :])

    def save(self, directory: Path) -> None:
        _document(directory).write(asdict(self))


class UsefulTime:
    """The time between reports of steps, less that of steps which had to be made again."""

    def __init__(self, seconds: float) -> None:
        self._earlier = seconds
        self._steps: list[int] = []
        self._totals: list[float] = []
        self._stepped_at: float | None = None

    @property
    def seconds(self) -> float:
        return self._totals[-1] if self._totals else self._earlier

    def note_step(self, step: int, now: float) -> None:
        if self._stepped_at is None:
            self.forget_from(step)
        self._totals.append(self.seconds + (0 if self._stepped_at is None else now - self._stepped_at))
        self._steps.append(step)
        self._stepped_at = now

    def note_restart(self) -> None:
        self._stepped_at = None

    def forget_from(self, step: int) -> None:
        """From the end, since a trainer may count each epoch from 1."""
        later = math.inf
        while self._steps and step <= self._steps[-1] <= later:
            later = self._steps.pop()
            self._totals.pop()


def _document(directory: Path) -> StoredDocument:
    return StoredDocument(directory / "run.json", RUN_VERSION)
