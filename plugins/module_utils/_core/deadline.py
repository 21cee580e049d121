"""A point in time after which a wait gives up."""

from __future__ import annotations

import time
from collections.abc import Callable

_SECONDS_BETWEEN_LOOKS = 0.05


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    def pause(self, seconds: float) -> None:
        """Sleep between two polls, but not past the deadline."""
        time.sleep(min(seconds, self.remaining))


def comes_true(condition: Callable[[], bool], seconds: float, interval: float = _SECONDS_BETWEEN_LOOKS) -> bool:
    deadline = Deadline(seconds)
    while not condition():
        if deadline.expired:
            return False
        deadline.pause(interval)
    return True
