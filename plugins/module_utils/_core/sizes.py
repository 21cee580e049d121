"""Read what has no size that we control, and refuse it before it has taken the memory. docs/limits.md lists each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .errors import FleetError

_BYTES_AT_ONCE = 2**20


class TooLargeError(FleetError):
    pass


def in_units(size: int) -> str:
    for unit, power in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size % 2**power == 0:
            return f"{size >> power} {unit}"
    return f"{size:,} bytes"


@dataclass(frozen=True)
class SizeLimit:
    most_bytes: int
    advice: str
    """What to do about more, as a sentence."""

    def check(self, size: int, what: str = "It") -> None:
        if size > self.most_bytes:
            raise TooLargeError(f"{what} is over the limit of {in_units(self.most_bytes)}. {self.advice}")

    def read(self, read: Callable[[int], bytes], what: str = "It") -> bytes:
        """All of a stream. It is taken in pieces, since asking for the limit at once would reserve as much."""
        pieces, size = [], 0
        while piece := read(_BYTES_AT_ONCE):
            size += len(piece)
            self.check(size, what)
            pieces.append(piece)
        return b"".join(pieces)

    def joined(self, blocks: Iterable[str], what: str = "It") -> str:
        kept, size = [], 0
        for block in blocks:
            size += len(block)
            self.check(size, what)
            kept.append(block)
        return "".join(kept)

    def read_file(self, path: Path, what: str = "It") -> bytes:
        with path.open("rb") as file:
            # A pipe has no size, and a file may grow.
            self.check(os.fstat(file.fileno()).st_size, what)
            return self.read(file.read, what)
