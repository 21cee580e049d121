"""Read one table out of a CSV file or a workbook, whatever it is a table of."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

from ...module_utils._core.errors import FleetError
from .cells import rack_and_unit, unmarked
from .csv_reader import read_csv
from .grid import Grid
from .header import Columns, Header, squashed
from .problems import Problem, SheetError
from .workbook import is_workbook, read_workbook

Value = TypeVar("Value")

_FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
_REMARK = re.compile(
    r"((grand |sub-?)?totals?|sum|count|notes?|page|generated|exported|printed|prepared|source|end)(?![\w.-])"
    r"|[#*] |[-=_]{3}|.*:$",
    re.IGNORECASE,
)
_PROSE = re.compile(r"^\D*$|[^\W\d]{3}\W* | [^\W\d]{3}")


@dataclass(frozen=True)
class Sheet:
    name: str
    """What messages call the file."""
    content: bytes
    worksheet: str | None = None
    encoding: str | None = None


class Table:
    """Gathers problems while it is read. `refuse_if_problems` raises them together."""

    def __init__(self, source: str, grid: Grid, header: Header) -> None:
        self.source = source if grid.worksheet is None else f"{source}, worksheet {grid.worksheet}"
        self.header = header
        self.columns = {field: indexes[0] for field, indexes in header.candidates.items()}
        self.rows: list[int] = []
        self.skipped_rows: list[int] = []
        """Totals, remarks and repeated headers, as far as their form tells."""
        self._grid = grid
        self._problems: list[Problem] = []
        for row, cells in grid.rows.items():
            if row <= header.row:
                continue
            if self._is_remark(cells) or self._repeats_header(cells):
                self.skipped_rows.append(row)
            elif len(cells) > len(header.headings) and grid.worksheet is None:
                self.complain("It has more cells than the header. Put quotes around a cell with the delimiter.", row)
            else:
                self.rows.append(row)

    def text(self, row: int, field: str) -> str:
        """Empty if the sheet has no such column."""
        cells, index = self._grid.rows[row], self.columns.get(field)
        return cells[index] if index is not None and index < len(cells) else ""

    def read(self, row: int, field: str, parse: Callable[[str], Value]) -> Value | None:
        """None if the cell is empty or has a problem. `parse` raises FleetError, and does not quote the text."""
        text = self.text(row, field)
        if not text:
            return None
        try:
            if doubt := self._grid.doubts.get((row, self.columns[field])):
                raise FleetError(doubt)
            if text in _FORMULA_ERRORS:
                raise FleetError("It holds a formula's error. Mend the formula, or enter the value.")
            if "\n" in text or "\r" in text:
                raise FleetError("It has several lines. Keep one value.")
            return parse(text)
        except FleetError as error:
            self.complain(str(error), row, field)
            return None

    def share_position_column(self, fields: Collection[str], sources: Iterable[str]) -> None:
        """A column of cells such as R01-U07, among `sources`, serves for those of `fields` that have no column."""
        for source in sources:
            missing = sorted(set(fields).difference(self.columns))
            if missing and any(rack_and_unit(unmarked(self.text(row, source))) for row in self.rows):
                self.columns.update(dict.fromkeys(missing, self.columns[source]))

    def cells(self, row: int) -> dict[str, str]:
        """All of a row, by heading."""
        cells = self._grid.rows[row] + [""] * len(self.header.headings)
        return {" ".join(heading.split()): cell for heading, cell in zip(self.header.headings, cells) if heading}

    def unread_columns(self) -> list[str]:
        read = set(self.columns.values())
        return [
            self.header.label(index) for index, text in enumerate(self.header.headings) if text and index not in read
        ]

    def label(self, field: str) -> str | None:
        return self.header.label(self.columns[field]) if field in self.columns else None

    def complain(self, message: str, row: int | None = None, field: str | None = None) -> None:
        self._problems.append(Problem(message, row, self.label(field) if field else None))

    def refuse_if_problems(self) -> None:
        if self._problems:
            raise SheetError(self.source, self._problems)

    def _is_remark(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and len(self.header.headings) > 1 and _PROSE.search(filled[0]):
            return True
        is_sparse = len(filled) <= max(2, len(self.header.headings) // 2)
        return is_sparse and _REMARK.match(filled[0]) is not None

    def _repeats_header(self, cells: list[str]) -> bool:
        original = self._grid.rows[self.header.row]
        return len(cells) == len(original) and all(squashed(a) == squashed(b) for a, b in zip(cells, original))


def read_table(sheet: Sheet, columns: Columns) -> Table:
    try:
        grid, header = _find_table(sheet, columns)
    except FleetError as error:
        raise SheetError(sheet.name, [Problem(str(error))]) from None
    table = Table(sheet.name, grid, header)
    if problems := columns.problems(header):
        raise SheetError(table.source, problems)
    return table


def _find_table(sheet: Sheet, columns: Columns) -> tuple[Grid, Header]:
    if is_workbook(sheet.content):
        grids = read_workbook(sheet.content, sheet.worksheet)
    else:
        grids = [read_csv(sheet.content, sheet.encoding, columns.merit)]
    if not any(grid.rows for grid in grids):
        raise FleetError("It is empty.")
    tables = [(grid, header) for grid in grids if (header := columns.find_header(grid))]
    # A cover page may well have a line that only says "Rack".
    tables = [(grid, header) for grid, header in tables if len(header.candidates) > 1] or tables
    if not tables:
        raise FleetError("No row has two known headings. Add a header, or give your headings in `columns`.")
    if len(tables) > 1:
        titles = " and ".join(str(grid.worksheet) for grid, _ in tables)
        raise FleetError(f"The worksheets {titles} could each be the one. Choose with `worksheet`.")
    return tables[0]
