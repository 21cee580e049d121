"""Find a sheet's header among its titles, and tell which column holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest
from unicodedata import normalize

from ...module_utils._core.errors import FleetError, did_you_mean
from .._report.text import printable
from .grid import Grid, column_letter
from .problems import Problem

ROWS_SEARCHED = 100
_LONGEST_HEADING = 60
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")
_BY_LETTER = re.compile(r"column ([a-z]{1,3})", re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    name: str
    headings: Sequence[str]
    """Patterns for a whole heading, as `squashed` leaves it. A column that fits an earlier one is preferred."""


@dataclass(frozen=True)
class Header:
    row: int
    headings: list[str]
    candidates: dict[str, list[int]]
    """For each field that was found, the columns that fit it best."""

    def label(self, index: int) -> str:
        heading = printable(self.headings[index], _LONGEST_HEADING) if index < len(self.headings) else ""
        return f"{column_letter(index)} ({heading})" if heading else column_letter(index)


@lru_cache(maxsize=1024)
def squashed(heading: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", normalize("NFKC", heading).casefold())


def without_remarks(heading: str) -> str:
    return _REMARK.sub("", heading)


def refuse_unknown_fields(chosen: Iterable[str], known: Sequence[str]) -> None:
    for name in chosen:
        if name not in known:
            raise FleetError(f"`columns` takes {', '.join(known)}, but not {name}.{did_you_mean(name, known)}")


class Columns:
    """The fields of one kind of sheet. `chosen` has the user's heading for a field, or None to leave it unread.

    `foreign` is a pattern for what makes a column another thing's, in brackets or above it, as in `Password (OS)`.
    """

    def __init__(self, fields: Sequence[Field], chosen: Mapping[str, str | None], foreign: str) -> None:
        refuse_unknown_fields(chosen, [field.name for field in fields])
        self._chosen = {name: heading for name, heading in chosen.items() if heading}
        self._usual = [field for field in fields if field.name not in self._chosen]
        self._unread = chosen.keys() - self._chosen.keys()
        usual = [pattern for field in self._usual for pattern in field.headings]
        self._any = re.compile("|".join([*usual, *map(squashed, self._chosen.values())]))
        self._is_foreign = re.compile(foreign).fullmatch

    def find_header(self, grid: Grid) -> Header | None:
        """The first of the rows that name the most fields."""
        headers = []
        for row, cells in islice(grid.rows.items(), ROWS_SEARCHED):
            headings = self._stacked(grid.rows.get(row - 1, []), cells)
            candidates = self._match(headings) if any(map(self._knows, headings)) else {}
            if len(candidates) >= min(2, sum(map(bool, cells))):
                read = {name: indexes for name, indexes in candidates.items() if name not in self._unread}
                headers.append(Header(row, headings, {**read, **self._by_letter(headings)}))
        return max(headers, key=lambda header: (len(header.candidates), _joins_rows(header, grid)), default=None)

    def merit(self, grid: Grid) -> int:
        header = self.find_header(grid)
        return len(header.candidates) if header else 0

    def problems(self, header: Header) -> list[Problem]:
        problems = [
            f"No column has the heading {heading}, which `columns` gives for {name}."
            + did_you_mean(heading, header.headings)
            for name, heading in self._chosen.items()
            if name not in header.candidates
        ]
        problems += [
            f"Columns {' and '.join(map(header.label, indexes))} could each be {name}. "
            f"Choose one, as in `columns: {{{name}: column {column_letter(indexes[0])}}}`."
            for name, indexes in header.candidates.items()
            if len(indexes) > 1
        ]
        return [Problem(message, header.row) for message in problems]

    def _stacked(self, above: list[str], cells: list[str]) -> list[str]:
        """A header may have two rows, with BMC above IP and MAC."""
        if not any(above[1:]):
            return cells
        headings, spanning, foreign = [], "", {}
        for index, (upper, lower) in enumerate(zip_longest(above, cells, fillvalue="")):
            spanning = upper or spanning
            both = f"{spanning} {lower}"
            headings.append(both if lower and self._knows(both) else lower or upper)
            if lower and self._is_foreign(squashed(spanning)):
                foreign[index] = both
        # A title that happens to name a switch takes no column away.
        has_two_rows = any(heading not in cells and self._knows(heading) for heading in headings)
        return [foreign.get(index, heading) for index, heading in enumerate(headings)] if has_two_rows else headings

    def _knows(self, heading: str) -> bool:
        return any(map(self._any.fullmatch, {squashed(heading), *self._readings(heading)}))

    def _match(self, headings: list[str]) -> dict[str, list[int]]:
        whole = [squashed(heading) for heading in headings]
        found = {
            name: indexes
            for name, heading in self._chosen.items()
            if (indexes := [index for index, text in enumerate(whole) if text and text == squashed(heading)])
        }
        taken = {index for indexes in (*found.values(), *self._by_letter(headings).values()) for index in indexes}
        for spellings in (whole, *zip(*map(self._readings, headings))):
            for field in self._usual:
                fits = [_fitting(pattern, spellings) - taken for pattern in field.headings]
                if any(fits):
                    found.setdefault(field.name, sorted(next(filter(None, fits))))
                    taken = taken.union(*fits)
        return found

    def _by_letter(self, headings: list[str]) -> dict[str, list[int]]:
        indexes = {column_letter(index): index for index in range(len(headings))}
        letters = {name: _BY_LETTER.fullmatch(heading) for name, heading in self._chosen.items()}
        return {
            name: [indexes[match[1].upper()]]
            for name, match in letters.items()
            if match and match[1].upper() in indexes
        }

    def _readings(self, heading: str) -> tuple[str, str]:
        """With what is in brackets in front, as `MAC (BMC)` needs, and without it, as `Rack (see plan)` does."""
        bare, remark = squashed(without_remarks(heading)), squashed("".join(_REMARK.findall(heading)))
        return remark + bare, remark + bare if self._is_foreign(remark) else bare


def _joins_rows(header: Header, grid: Grid) -> bool:
    """BMC above IP is the header, although BMC alone names the same field."""
    apart = {squashed(cell) for row in (header.row - 1, header.row) for cell in grid.rows.get(row, [])}
    return any(squashed(header.headings[indexes[0]]) not in apart for indexes in header.candidates.values())


def _fitting(pattern: str, spellings: Sequence[str]) -> set[int]:
    fits = re.compile(pattern).fullmatch
    return {index for index, text in enumerate(spellings) if fits(text)}
