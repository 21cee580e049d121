"""The cells of an xlsx file. openpyxl reads its structure and styles.

The cells are walked here, in a third of openpyxl's time. It would also need a second pass to tell a formula without a
result from an empty cell, and it leaves escapes such as _x000D_ in the text.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

_ROW, _VALUE, _FORMULA, _INLINE, _SHARED, _TEXT, _RUN, _MERGED = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "v", "f", "is", "si", "t", "r", "mergeCell")
)
_is_date = cache(is_date_format)


class Cell(NamedTuple):
    row: int
    column: int
    """0 for A."""
    value: Any
    """None for a formula whose result was never saved."""
    number_format: str


class Merged(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


class Xlsx:
    def __init__(self, content: bytes) -> None:
        reader: Any = ExcelReader(io.BytesIO(content), keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        sheets = [(sheet, link) for sheet, link in reader.parser.find_sheets() if link.Type.endswith("/worksheet")]
        self.titles: list[str] = [sheet.name for sheet, _ in sheets]
        self.visible_titles: list[str] = [sheet.name for sheet, _ in sheets if sheet.state == "visible"]
        self._parts = {sheet.name: link.target for sheet, link in sheets}
        self._archive, self._epoch = reader.archive, reader.wb.epoch
        shared = reader.package.find(SHARED_STRINGS)
        self._strings = [_text(item) for item in self._part(shared.PartName[1:]).iter(_SHARED)] if shared else []
        styled = reader.wb.create_sheet()
        self._format = cache(lambda style: ReadOnlyCell(styled, 1, 1, None, style_id=int(style)).number_format)

    def read(self, title: str) -> tuple[list[Cell], list[Merged]]:
        root = self._part(self._parts[title])
        ranges: list[Any] = [range_boundaries(merged.attrib["ref"]) for merged in root.iter(_MERGED)]
        return list(self._cells(root)), [
            Merged(top, left - 1, bottom, right - 1) for left, top, right, bottom in ranges
        ]

    def _part(self, name: str) -> Element:
        return fromstring(self._archive.read(name))

    def _cells(self, root: Element) -> Iterator[Cell]:
        """A row or a cell that does not say where it is follows the one before."""
        row = 0
        for cells in root.iter(_ROW):
            row, column = int(float(cells.get("r", row + 1))), 0
            for cell in cells:
                place = cell.get("r")
                column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
                number_format = self._format(cell.get("s") or "0")
                value = self._value(cell, number_format)
                if value is not None or cell.find(_FORMULA) is not None:
                    yield Cell(row, column - 1, value, number_format)

    def _value(self, cell: Element, number_format: str) -> Any:
        kind, saved = cell.get("t", "n"), cell.findtext(_VALUE)
        if kind == "inlineStr":
            return "".join(map(_text, cell.findall(_INLINE)))
        if kind in ("str", "e"):
            return unescape(saved or "")
        if not saved:
            return None
        if kind == "s":
            return self._strings[int(saved)]
        if kind == "b":
            return saved in ("1", "true")
        if kind == "d":
            return from_ISO8601(saved)
        try:
            return from_excel(float(saved), self._epoch) if _is_date(number_format) else float(saved)
        except OverflowError:
            return "#VALUE!"


def _text(item: Element) -> str:
    """With its runs in other fonts, and without its phonetic guide."""
    text = item.findtext(_TEXT, "") + "".join(run.findtext(_TEXT, "") for run in item.findall(_RUN))
    return unescape(text) if "_x" in text else text
