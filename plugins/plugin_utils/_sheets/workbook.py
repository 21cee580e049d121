"""Read an xlsx workbook's cells as the text that a spreadsheet shows."""

from __future__ import annotations

import datetime
import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from ...module_utils._core.errors import FleetError, did_you_mean
from .grid import Grid, trimmed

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
    sheets = _load(content, results=False).worksheets
    if worksheet is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    else:
        chosen = [sheet for sheet in sheets if sheet.title.strip().casefold() == worksheet.strip().casefold()]
        if not chosen:
            titles = [sheet.title for sheet in sheets]
            raise FleetError(
                f"It has no worksheet {worksheet}, only {', '.join(titles)}.{did_you_mean(worksheet, titles)}"
            )
    # openpyxl gives formulas or their results. Only both together tell a missing result from an empty cell.
    results = cache(lambda: _load(content, results=True))
    return [_grid(sheet, results) for sheet in chosen]


def _load(content: bytes, results: bool) -> Any:
    try:
        import openpyxl  # It is slow to import, and CSV does without.
    except ImportError:
        raise FleetError("Workbooks need openpyxl on the controller: pip install openpyxl.") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions that would be lost in saving.
            return openpyxl.load_workbook(io.BytesIO(content), data_only=results, keep_links=False)
    except Exception:  # openpyxl lets through whatever its ZIP and XML readers raise.
        raise FleetError("It is damaged, or not an xlsx workbook. Open it and save it as xlsx.") from None


def _grid(sheet: Any, results: Callable[[], Any]) -> Grid:
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    doubts = {}
    # iter_rows would make up every cell between A1 and the last one that was ever formatted.
    for (row, column), cell in sheet._cells.items():
        if cell.value is None:
            continue
        text, doubt = _result(results()[sheet.title].cell(row, column)) if cell.data_type == "f" else _shown(cell)
        texts[row][column - 1] = text
        if doubt:
            doubts[row, column - 1] = doubt

    # A cell that is merged downwards, such as a rack's, holds for each row that has anything of its own.
    for merged in sheet.merged_cells.ranges:
        column = merged.min_col - 1
        for row in range(merged.min_row + 1, merged.max_row + 1):
            if row in texts:
                texts[row][column] = texts.get(merged.min_row, {}).get(column, "")
                if (merged.min_row, column) in doubts:
                    doubts[row, column] = doubts[merged.min_row, column]

    rows = {row: trimmed([texts[row].get(index, "") for index in range(max(texts[row]) + 1)]) for row in sorted(texts)}
    return Grid({row: cells for row, cells in rows.items() if cells}, sheet.title, doubts)


def _result(cell: Any) -> tuple[str, str | None]:
    if cell.value is not None:
        return _shown(cell)
    if cell.data_type == "str":
        return "", None
    return "=", "It is a formula whose result was never saved. Open the workbook and save it, or make the cell text."


def _shown(cell: Any) -> tuple[str, str | None]:
    """The cell's text, and why that may not be what was typed."""
    value = cell.value
    if isinstance(value, str):
        return value, None
    if isinstance(value, bool):
        return str(value).upper(), f"The spreadsheet has turned it into a truth value. {_RETYPE}"
    if isinstance(value, (int, float)):
        return _number(value, cell.number_format)
    is_day = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return str(value.date() if is_day else value), f"The spreadsheet has turned it into a date or a time. {_RETYPE}"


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
