"""Read an xlsx workbook's cells as the text that a spreadsheet shows."""

from __future__ import annotations

import datetime
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...module_utils._core.errors import FleetError, did_you_mean
from .grid import Grid, trimmed
from .limits import Tally

if TYPE_CHECKING:
    from .xlsx import Cell, Merged, Xlsx

_EXACT_DIGITS = 15
_FIXED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")
_RETYPE = "Format the column as text and enter the value again."


def is_workbook(content: bytes) -> bool:
    """By content, because an encrypted sheet may have any name."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FleetError("It is an old xls workbook, or one that Excel has encrypted. Save it as plain xlsx.")
    return content.startswith(b"PK\x03\x04")


def read_workbook(content: bytes, worksheet: str | None) -> list[Grid]:
    """The worksheet of that name, or else all visible ones."""
    try:
        from .xlsx import Xlsx  # openpyxl is slow to import, and CSV does without.
    except ImportError:
        raise FleetError("Workbooks need openpyxl on the controller: pip install openpyxl.") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions that would be lost in saving.
            book = Xlsx(content)
        tally = Tally()
        return [_grid(title, book.read(title), tally) for title in _chosen(book, worksheet)]
    except FleetError:
        raise
    except Exception:  # Whatever the ZIP and XML readers raise.
        raise FleetError("It is damaged, or not an xlsx workbook. Open it and save it as xlsx.") from None


def _chosen(book: Xlsx, worksheet: str | None) -> list[str]:
    if worksheet is None:
        return book.visible_titles
    if chosen := [title for title in book.titles if title.strip().casefold() == worksheet.strip().casefold()]:
        return chosen
    raise FleetError(
        f"It has no worksheet {worksheet}, only {', '.join(book.titles)}.{did_you_mean(worksheet, book.titles)}"
    )


def _grid(title: str, content: Iterable[list[Cell] | Merged], tally: Tally) -> Grid:
    grid, merges = Grid({}, title), []
    for item in content:
        if isinstance(item, list):
            _add_row(grid, item, tally)
        else:
            tally.add(1)
            merges.append(item)
    _apply_merges(grid, merges, tally)
    rows = {row: shown for row in sorted(grid.rows) if (shown := trimmed(grid.rows.pop(row)))}
    return Grid(rows, title, grid.doubts)


def _add_row(grid: Grid, cells: list[Cell], tally: Tally) -> None:
    texts = {}
    for row, column, value, number_format in cells:
        text, doubt = _shown(value, number_format)
        if text:
            texts[column] = text
            if doubt:
                grid.doubts[row, column] = doubt
    if texts:
        tally.add(max(texts) + 1, rows=1)
        grid.rows[row] = [texts.get(column, "") for column in range(max(texts) + 1)]


def _apply_merges(grid: Grid, merges: list[Merged], tally: Tally) -> None:
    """Only rows that hold something are visited, since a merge may reach to the worksheet's last."""
    numbers = sorted(grid.rows)

    def rows_between(top: int, bottom: int) -> list[int]:
        return numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]

    # LibreOffice keeps what a merge has covered.
    for top, left, bottom, right in merges:
        for row in rows_between(top, bottom):
            covered = range(left + (row == top), min(right + 1, len(grid.rows[row])))
            tally.add(len(covered) or 1)
            for column in covered:
                grid.rows[row][column] = ""
                grid.doubts.pop((row, column), None)

    # A cell that is merged downwards, such as a rack's, holds for each row that has anything of its own.
    numbers = [row for row in numbers if any(grid.rows[row])]
    for top, column, bottom, _ in merges:
        text = "".join(grid.rows.get(top, [])[column : column + 1])
        for row in rows_between(top + 1, bottom) if text else ():
            missing = [""] * (column + 1 - len(grid.rows[row]))
            tally.add(len(missing))
            grid.rows[row] += missing
            grid.rows[row][column] = text
            if (top, column) in grid.doubts:
                grid.doubts[row, column] = grid.doubts[top, column]


def _shown(value: object, number_format: str) -> tuple[str, str | None]:
    """The cell's text, and why that may not be what was typed."""
    if isinstance(value, str):
        return value, None
    if value is None:
        return (
            "=",
            "It is a formula whose result was never saved. Open the workbook and save it, or make the cell text.",
        )
    if isinstance(value, bool):
        return str(value).upper(), f"The spreadsheet has turned it into a truth value. {_RETYPE}"
    if isinstance(value, float):
        return _number(value, number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value), f"The spreadsheet has turned it into a date or a time. {_RETYPE}"


def _number(value: float, number_format: str) -> tuple[str, str | None]:
    text = f"{value:.{_EXACT_DIGITS}g}"
    if "e" in text or "E+" in number_format.upper():
        return text, f"The spreadsheet has turned it into scientific notation, which loses digits. {_RETYPE}"
    if "%" in number_format or "?/" in number_format:
        return text, f"The spreadsheet has turned it into a percentage or a fraction. {_RETYPE}"
    if fixed := _FIXED_FORMAT.fullmatch(number_format):
        padded = f"{value:0{len(number_format)}.{len(fixed[2] or '')}f}"
        return padded if float(padded) == value else text, None
    return text, None
