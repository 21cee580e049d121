"""Read an xlsx workbook's cells as the text that a spreadsheet shows."""

from __future__ import annotations

import datetime
import re
import warnings
from collections import defaultdict
from typing import TYPE_CHECKING

from ...module_utils._core.errors import FleetError, did_you_mean
from .grid import Grid, trimmed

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
        sheets = {title: book.read(title) for title in _chosen(book, worksheet)}
    except FleetError:
        raise
    except Exception:  # Whatever the ZIP and XML readers raise.
        raise FleetError("It is damaged, or not an xlsx workbook. Open it and save it as xlsx.") from None
    return [_grid(title, cells, merges) for title, (cells, merges) in sheets.items()]


def _chosen(book: Xlsx, worksheet: str | None) -> list[str]:
    if worksheet is None:
        return book.visible_titles
    if chosen := [title for title in book.titles if title.strip().casefold() == worksheet.strip().casefold()]:
        return chosen
    raise FleetError(
        f"It has no worksheet {worksheet}, only {', '.join(book.titles)}.{did_you_mean(worksheet, book.titles)}"
    )


def _grid(title: str, cells: list[Cell], merges: list[Merged]) -> Grid:
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    doubts = {}
    # LibreOffice keeps what a merge has covered.
    covered = {
        (row, column)
        for top, left, bottom, right in merges
        for row in range(top, bottom + 1)
        for column in range(left, right + 1)
        if (row, column) != (top, left)
    }
    for row, column, value, number_format in cells:
        text, doubt = _shown(value, number_format)
        if text and (row, column) not in covered:
            texts[row][column] = text
            if doubt:
                doubts[row, column] = doubt

    # A cell that is merged downwards, such as a rack's, holds for each row that has anything of its own.
    for top, column, bottom, _ in merges:
        for row in filter(texts.__contains__, range(top + 1, bottom + 1)):
            texts[row][column] = texts.get(top, {}).get(column, "")
            if (top, column) in doubts:
                doubts[row, column] = doubts[top, column]

    rows = {row: trimmed([texts[row].get(index, "") for index in range(max(texts[row]) + 1)]) for row in sorted(texts)}
    return Grid({row: shown for row, shown in rows.items() if shown}, title, doubts)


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
