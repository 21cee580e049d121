"""The cells of an xlsx file. openpyxl reads its structure and styles.

The cells are walked here, in a third of openpyxl's time. It would also need a second pass to tell a formula without a
result from an empty cell, and it leaves escapes such as _x000D_ in the text.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import MAX_COLUMN, SHARED_STRINGS, SHEET_MAIN_NS

from . import limits

_ROW, _VALUE, _FORMULA, _INLINE, _SHARED, _TEXT, _RUN, _MERGED = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "v", "f", "is", "si", "t", "r", "mergeCell")
)
_is_date = cache(is_date_format)
_BYTES_AT_ONCE = 2**16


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


class _Archive(ZipFile):
    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        """openpyxl takes each part whole."""
        what = f"Unpacked, its part {name}"
        limits.UNPACKED_STYLES.check(self.getinfo(name).file_size, what)
        with self.open(name) as part:
            return limits.UNPACKED_STYLES.read(part.read, what)


class Xlsx:
    def __init__(self, content: bytes) -> None:
        reader: Any = ExcelReader(io.BytesIO(content), keep_links=False)
        reader.archive = _Archive(io.BytesIO(content))
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        sheets = [(sheet, link) for sheet, link in reader.parser.find_sheets() if link.Type.endswith("/worksheet")]
        self.titles: list[str] = [sheet.name for sheet, _ in sheets]
        self.visible_titles: list[str] = [sheet.name for sheet, _ in sheets if sheet.state == "visible"]
        self._parts = {sheet.name: link.target for sheet, link in sheets}
        self._archive, self._epoch = reader.archive, reader.wb.epoch
        shared = reader.package.find(SHARED_STRINGS)
        self._unpacked = 0
        self._strings = list(self._shared_strings(shared.PartName[1:])) if shared else []
        styled = reader.wb.create_sheet()
        self._format = cache(lambda style: ReadOnlyCell(styled, 1, 1, None, style_id=int(style)).number_format)

    def read(self, title: str) -> Iterator[list[Cell] | Merged]:
        """The rows that hold anything, and the merges. A row that does not say where it is follows the one before."""
        row = 0
        for element in self._elements(self._parts[title], _ROW, _MERGED):
            if element.tag == _MERGED:
                boundaries: Any = range_boundaries(element.attrib["ref"])
                left, top, right, bottom = boundaries
                yield Merged(top, left - 1, bottom, right - 1)
                continue
            row = int(float(element.get("r", row + 1)))
            if any(map(len, element)):
                yield list(self._cells(element, row))

    def _shared_strings(self, part: str) -> Iterator[str]:
        tally = limits.Tally()
        for item in self._elements(part, _SHARED):
            tally.add(1)
            yield _text(item)

    def _elements(self, part: str, *tags: str) -> Iterator[Element]:
        """A few at a time, as a whole tree takes ten times the size of its text. `iterparse` would be slower."""
        # zipfile gives no more than a part says that it has.
        self._unpacked += self._archive.getinfo(part).file_size
        limits.UNPACKED_CELLS.check(self._unpacked, "Unpacked, it")
        builder = TreeBuilder()
        root, parser = builder.start("part", {}), XMLParser(target=builder)
        with self._archive.open(part) as stream:
            while piece := stream.read(_BYTES_AT_ONCE):
                parser.feed(piece)
                yield from _take_finished(root, tags)
        parser.close()
        yield from _among(root, tags)

    def _cells(self, cells: Element, row: int) -> Iterator[Cell]:
        column = 0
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


def _take_finished(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """Empty a tree that is still being parsed. Only the last child of each element may be unfinished."""
    while len(parent) and parent.tag not in tags:
        for child in parent[:-1]:
            yield from _among(child, tags)
        del parent[:-1]
        parent = parent[0]
    if len(parent) > MAX_COLUMN:
        raise ValueError("No spreadsheet writes such a row.")


def _among(tree: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    return iter([tree]) if tree.tag in tags else chain.from_iterable(map(tree.iter, tags))


def _text(item: Element) -> str:
    """With its runs in other fonts, and without its phonetic guide."""
    text = item.findtext(_TEXT, "") + "".join(run.findtext(_TEXT, "") for run in item.findall(_RUN))
    return unescape(text) if "_x" in text else text
