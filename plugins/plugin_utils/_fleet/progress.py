"""Progress lines for long waits."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable

_REPEAT_SECONDS = 60


class Progress:
    """Prints "312/511 deployed" when something moved, and now and then to show that the run is alive."""

    def __init__(self, total: int, show: Callable[[str], None]) -> None:
        self._total = total
        self._show = show
        self._last_line = ""
        self._last_shown = 0.0

    def update(self, finished_word: str, finished: int, failed: int, waiting_for: Iterable[str]) -> None:
        waits = Counter(waiting_for)
        if not waits and not self._last_line:
            return
        parts = [f"{finished}/{self._total} {finished_word}"]
        if failed:
            parts.append(f"{failed} failed")
        parts += [f"{count} waiting for {what}" for what, count in waits.most_common(3)]
        line = ", ".join(parts)
        if line != self._last_line or time.monotonic() - self._last_shown >= _REPEAT_SECONDS:
            self._show(line)
            self._last_line, self._last_shown = line, time.monotonic()
