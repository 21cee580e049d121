"""Keep the start and the end of a stream of any length: a fault's first line matters as much as its last."""

from __future__ import annotations


class Ends:
    def __init__(self, most_bytes: int) -> None:
        self._half = most_bytes // 2
        self._start, self._end = bytearray(), bytearray()
        self.is_cut = False

    def add(self, data: bytes) -> None:
        room = self._half - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        if len(self._end) > self._half:
            del self._end[: -self._half]
            self.is_cut = True

    @property
    def content(self) -> bytearray:
        if not self.is_cut:
            return self._start + self._end
        # Half a line could be misread, and a secret in it would not be recognised.
        return self._start.rpartition(b"\n")[0] + b"\n[...]\n" + self._end.partition(b"\n")[2]
