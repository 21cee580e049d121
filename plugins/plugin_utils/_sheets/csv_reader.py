"""Read delimited text, as spreadsheets on any system save it."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice

from ...module_utils._core.errors import FleetError
from ...module_utils._core.sizes import TooLargeError
from . import limits
from .grid import Grid, trimmed

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 200
_LINE = re.compile(r"(?=.)[^\r\n]*\r?\n?", re.DOTALL)


def read_csv(content: bytes, encoding: str | None, merit: Callable[[Grid], int]) -> Grid:
    """Titles and passwords mislead a count of delimiters, so the one wins whose first rows have the most `merit`."""
    text = _decode(content, encoding)
    sample = "".join(islice(_lines(text), _SAMPLE_LINES))
    delimiter = max(_DELIMITERS, key=lambda candidate: merit(_split(sample, candidate, strict=False)))
    try:
        return _split(text, delimiter, strict=True)
    except TooLargeError:
        raise
    except FleetError:
        # Python takes no space after a closing quote.
        return _split(re.sub(f'" +(?=[{delimiter}\r\n]|$)', '"', text), delimiter, strict=True)


def _decode(content: bytes, encoding: str | None) -> str:
    for candidate in [encoding] if encoding else _likely_encodings(content):
        try:
            text = content.decode(candidate)
        except UnicodeError:
            continue
        except LookupError:
            raise FleetError(f"{candidate} is not an encoding. Examples are cp1251 and shift_jis.") from None
        if "\0" not in text:
            return text.lstrip("\ufeff")
    raise FleetError("It is not text in the expected encoding. Save it as CSV UTF-8 or as xlsx, or set `encoding`.")


def _likely_encodings(content: bytes) -> list[str]:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16", "utf-32"]
    if b"\0" in content[:2]:
        return ["utf-16-le" if content[0] else "utf-16-be"]
    return ["utf-8", "cp1252"]


def _lines(text: str) -> Iterator[str]:
    """`StringIO` would copy the text, at four bytes a character."""
    for line in _LINE.finditer(text):
        if line.end() - line.start() > limits.LONGEST_LINE:
            raise limits.too_many(limits.LONGEST_LINE, "characters in a line")
        yield line[0]


def _split(text: str, delimiter: str, strict: bool) -> Grid:
    records = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, number, tally = {}, 0, limits.Tally()
    try:
        for number, record in enumerate(records, start=1):
            if any(record) and (cells := trimmed(record)):
                tally.add(len(cells), rows=1)
                rows[number] = cells
    except csv.Error:
        raise FleetError(
            f"In row {number + 1}, a cell starts with a quote and does not end with one. "
            'Put quotes around the whole cell, and write each " inside it as "".'
        ) from None
    return Grid(rows)
