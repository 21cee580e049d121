"""When to try again."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from typing import TypeVar

from ..._core.deadline import Deadline
from ..._core.errors import FleetError

Result = TypeVar("Result")

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30


class Patience:
    """A service that asks us to slow down is waited for until the deadline. Any other trouble gets a few tries."""

    def __init__(self, tries: int, deadline: Deadline) -> None:
        self._tries = tries
        self._deadline = deadline
        self._pause = _FIRST_PAUSE

    def insist(self, work: Callable[[], Result]) -> Result:
        while True:
            try:
                return work()
            except FleetError as error:
                if not self.waits(str(error)):
                    raise

    def waits(self, trouble: str) -> bool:
        is_slow_down = re.search("SlowDown|TooManyRequests", trouble) is not None
        self._tries -= not is_slow_down
        if self._tries <= 0:
            return False
        # At random, or a fleet would come back all at once.
        self._deadline.pause(random.uniform(self._pause / 2, self._pause))
        if is_slow_down:
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        return not self._deadline.expired
