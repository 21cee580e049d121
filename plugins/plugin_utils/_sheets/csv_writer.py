"""Write CSV that a spreadsheet shows as it was written."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

TEXT_MARK = "'"
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
# Where the list separator is a semicolon, a spreadsheet starts a new cell there, quotes or not.
_FORMULA_AFTER_SEMICOLON = re.compile(r";(?=[=+@-])")
_WOULD_BE_REWRITTEN = re.compile(
    r"""
    0\d+                # loses its zeros
    | \d{12,}           # is rounded
    | \d+[eE]\d+        # is read as a power of ten
    | \d{1,2}[/-]\d{1,2}(?:[/-]\d{1,2})?  # a position or a port becomes a date
    """,
    re.VERBOSE,
)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run or rewrite gets an apostrophe in front. Numbers stay numbers; None is empty."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerows([_cell(value) for value in row] for row in (header, *rows))
    return output.getvalue()


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, (int, float)):
        return str(value)
    text = _FORMULA_AFTER_SEMICOLON.sub(f";{TEXT_MARK}", str(value).replace("\0", ""))
    return TEXT_MARK + text if _FORMULA.match(text) or _WOULD_BE_REWRITTEN.fullmatch(text) else text
