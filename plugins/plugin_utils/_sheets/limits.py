"""How large a sheet may be. The largest real one is the cabling plan of 120,000 links."""

from __future__ import annotations

from ...module_utils._core.sizes import SizeLimit, TooLargeError

_ADVICE = "Check that it is the right file, and copy only the table into a new one. A cabling plan may be in several."
FILE = SizeLimit(128 * 2**20, _ADVICE)
UNPACKED_CELLS = SizeLimit(512 * 2**20, _ADVICE)
"""The worksheets that are read, and their texts, together."""
UNPACKED_STYLES = SizeLimit(32 * 2**20, _ADVICE)
"""Each of the parts that openpyxl reads whole."""
MOST_ROWS = 500_000
MOST_CELLS = 10_000_000
LONGEST_LINE = 100_000


class Tally:
    """Counts what is kept of one file. Empty rows cost nothing, so a sheet that is formatted to its end is read."""

    def __init__(self) -> None:
        self._rows = self._cells = 0

    def add(self, cells: int, rows: int = 0) -> None:
        self._rows += rows
        self._cells += cells
        if self._rows > MOST_ROWS:
            raise too_many(MOST_ROWS, "rows that are not empty")
        if self._cells > MOST_CELLS:
            raise too_many(MOST_CELLS, "cells")


def too_many(most: int, things: str) -> TooLargeError:
    return TooLargeError(f"It is over the limit of {most:,} {things}. {_ADVICE}")
