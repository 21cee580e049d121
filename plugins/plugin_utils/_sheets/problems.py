"""Collect all that is wrong with a sheet. No message quotes a cell: in a row that slipped, any may be a password."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils._core.errors import FleetError
from ...module_utils._core.wording import counted

# Up to this many rows with the same problem get a line each.
_ROWS_LISTED_APART = 10


@dataclass(frozen=True)
class Problem:
    message: str
    row: int | None = None
    column: str | None = None


class SheetError(FleetError):
    def __init__(self, source: str, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = _lines(source, self.problems)
        heading = f"{source} has {counted(len(self.problems), 'problem')}:"
        super().__init__("\n".join([heading, *lines] if len(self.problems) > 1 else lines))


def _lines(source: str, problems: list[Problem]) -> list[str]:
    alike: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for problem in problems:
        alike[problem.column, problem.message].append(problem.row or 0)
    lines = []
    for (column, message), rows in alike.items():
        for some in [sorted(rows)] if len(rows) > _ROWS_LISTED_APART else [[row] for row in rows]:
            place = [source, _rows(some), column and f"column {column}"]
            lines.append((some[0], f"{', '.join(filter(None, place))}: {message}"))
    return [line for _, line in sorted(lines)]


def _rows(rows: list[int]) -> str | None:
    if len(rows) == 1:
        return f"row {rows[0]}" if rows[0] else None
    present = set(rows)
    firsts = [row for row in rows if row - 1 not in present]
    lasts = [row for row in rows if row + 1 not in present]
    return "rows " + " ".join(f"{first}-{last}" if last > first else str(first) for first, last in zip(firsts, lasts))
