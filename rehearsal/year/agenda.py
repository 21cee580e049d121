"""What is to happen, on a clock that jumps from one thing to the next."""

import heapq
from collections.abc import Callable
from itertools import count

Deed = Callable[[], object]


class Agenda:
    def __init__(self, clock: Callable[[], float], wait: Callable[[float], None]) -> None:
        self.now = clock
        self._wait = wait
        self._entries: list[tuple[float, int, Deed]] = []
        self._numbers = count()

    def after(self, seconds: float, deed: Deed) -> None:
        heapq.heappush(self._entries, (self.now() + seconds, next(self._numbers), deed))

    def run_for(self, seconds: float) -> None:
        """A deed may call this too, to let the rest go on while it waits."""
        end = self.now() + seconds
        while self._entries and self._entries[0][0] <= end:
            at, _, deed = heapq.heappop(self._entries)
            self._wait_until(at)
            deed()
        self._wait_until(end)

    def _wait_until(self, moment: float) -> None:
        if moment > self.now():
            self._wait(moment - self.now())
