"""Cut a connection off at its deadline.

A socket's own timeout starts again with every byte, so it never stops a server that trickles. One thread watches all
connections, since one for each request would be a quarter of what reading a fleet's BMCs costs.
"""

from __future__ import annotations

import math
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .deadline import Deadline


class _Watchdog:
    """Its thread runs only while there is something to watch."""

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self._changed = threading.Condition()
        self._ends: dict[socket.socket, float] = {}
        self._wakes_at = math.inf
        self._is_running = False

    def watch(self, connected: socket.socket, end: float) -> None:
        with self._changed:
            self._ends[connected] = end
            if not self._is_running:
                threading.Thread(target=self._run, daemon=True).start()
                self._is_running = True
            elif end < self._wakes_at:
                self._changed.notify()

    def forget(self, connected: socket.socket) -> None:
        with self._changed:
            self._ends.pop(connected, None)
            if not self._ends:
                self._changed.notify()

    def _run(self) -> None:
        with self._changed:
            while self._ends:
                first = min(self._ends, key=self._ends.__getitem__)
                self._wakes_at = self._ends[first]
                if (delay := self._wakes_at - time.monotonic()) > 0:
                    self._changed.wait(delay)
                    continue
                del self._ends[first]
                with suppress(OSError):
                    # Beneath TLS, whose state belongs to the thread that is reading.
                    socket.socket.shutdown(first, socket.SHUT_RDWR)
            self._is_running = False


_WATCHDOG = _Watchdog()
# Ansible forks its workers, and a fork has none of the other threads.
os.register_at_fork(after_in_child=_WATCHDOG.start_afresh)


@contextmanager
def cut_off_at(deadline: Deadline, connected: socket.socket) -> Iterator[None]:
    remaining = deadline.remaining
    _WATCHDOG.watch(connected, time.monotonic() + remaining)
    try:
        yield
    finally:
        _WATCHDOG.forget(connected)
