"""Find a plan's header. Its two ends often have the same headings, and then only their order tells them apart."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from ..._sheets.grid import Grid, column_letter
from ..._sheets.header import ROWS_SEARCHED, Header, refuse_unknown_fields, squashed, without_remarks

SIDES = ("a", "z")
_SIDE = {
    "a": "(?:a|src|source|start|from|local|near|origin)(?:side|end)?|(?:side|end)[a1]",
    "z": "(?:z|b|dst|dest|destination|end|to|remote|far|peer|target)(?:side|end)?|(?:side|end)[zb2]",
}
_DEVICE = "(?:device|node|host|server|system|switch|leaf|spine|core|equipment)"
_ADAPTER = "(?:hca|nic|adapter|interface)"
_OF_AN_END = {
    "name": f"{_DEVICE}(?:name|hostname|description|desc)?|name|fqdn",
    "guid": f"{_DEVICE}?guid",
    "port": f"{_DEVICE}?(?:{_ADAPTER}?port|{_ADAPTER})(?:name|number|num|no|id|label)?",
    "rack": f"{_DEVICE}?(?:rack|cabinet)(?:name|number|no|id)?",
    "unit": f"{_DEVICE}?(?:r?u|unit|rackunit|racku|uposition|elevation)",
}
_OF_THE_CABLE = {
    "label": "(?:cable)?label|cable(?:id|name|number|no|tag)?",
    "length": "(?:cable)?length(?:m|ft|meters|metres)?",
    "speed": "(?:link)?speed(?:gbps|gbs)?",
    "protocol": "protocol|linktype|network",
}
_NEEDED = [f"{side}_{role}" for side in SIDES for role in ("name", "port")]
FIELDS = [*(f"{side}_{role}" for side in SIDES for role in ("name", "port", "rack", "unit")), *_OF_THE_CABLE]
# A number after a heading counts its repeats, from 1 or from 2, so it names no side.
_MEANINGS = [
    *((role, "", re.compile(rf"(?:{pattern})\d?")) for role, pattern in _OF_AN_END.items()),
    *((role, "", re.compile(pattern)) for role, pattern in _OF_THE_CABLE.items()),
    *(
        (role, side, re.compile(f"(?:{mark})(?:{pattern})|(?:{pattern})(?:{mark})"))
        for role, pattern in _OF_AN_END.items()
        for side, mark in _SIDE.items()
    ),
    *(("name", side, re.compile(mark)) for side, mark in _SIDE.items()),
]


class Headings:
    """`chosen` has the user's heading, or `column C`, for a field. None leaves the field unread."""

    def __init__(self, chosen: Mapping[str, str | None]) -> None:
        refuse_unknown_fields(chosen, FIELDS)
        self._chosen = chosen

    def find(self, grid: Grid) -> Header | None:
        """The first row that has a name and a port for each end."""
        for row, cells in islice(grid.rows.items(), ROWS_SEARCHED):
            columns = self._columns(cells)
            if all(name in columns for name in (*_NEEDED, *filter(self._chosen.get, self._chosen))):
                return Header(row, cells, {name: [index] for name, index in columns.items()})
        return None

    def merit(self, grid: Grid) -> int:
        header = self.find(grid)
        return len(header.candidates) if header else 0

    def resembles_a_plan(self, grid: Grid) -> bool:
        """Whether some row names two ports, which a cover page or a list of racks does not."""
        rows = islice(grid.rows.values(), ROWS_SEARCHED)
        return any(sum(_meaning(cell)[0] == "port" and not cell[-1].isdigit() for cell in row) > 1 for row in rows)

    def _columns(self, cells: list[str]) -> dict[str, int]:
        chosen = {
            name: index
            for name, heading in self._chosen.items()
            for index, cell in enumerate(cells)
            if heading and squashed(str(heading)) in (squashed(cell), squashed(f"column {column_letter(index)}"))
        }
        columns = dict(chosen)
        unsided = defaultdict(list)
        for index, cell in enumerate(cells):
            role, side = _meaning(cell) if index not in chosen.values() else ("", "")
            if side or role in _OF_THE_CABLE:
                columns.setdefault(f"{side}_{role}" if side else role, index)
            else:
                unsided[role].append(index)
        _place_by_order(columns, unsided)
        return {name: index for name, index in columns.items() if self._chosen.get(name, True)}


def _meaning(heading: str) -> tuple[str, str]:
    """Its role and its side, either of which may be empty."""
    for text in (squashed(heading), squashed(without_remarks(heading))):
        for role, side, pattern in _MEANINGS:
            if pattern.fullmatch(text):
                return role, side
    return "", ""


def _place_by_order(columns: dict[str, int], unsided: Mapping[str, list[int]]) -> None:
    def fill(role: str, indexes: list[int]) -> None:
        open_fields = [name for side in SIDES if (name := f"{side}_{role}") not in columns]
        if len(indexes) == len(open_fields):
            columns.update(zip(open_fields, indexes))

    for role in _OF_AN_END:
        fill(role, unsided[role])
    # Among more than two, an end is a name and the port that follows it.
    order = sorted(unsided["name"] + unsided["port"])
    pairs = [pair for pair in zip(order, order[1:]) if pair[0] in unsided["name"] and pair[1] in unsided["port"]]
    fill("name", [name for name, _ in pairs])
    fill("port", [port for _, port in pairs])
    for side in SIDES:
        if (guid := columns.get(f"{side}_guid")) is not None:
            columns.setdefault(f"{side}_name", guid)
    # Where only one end has a rack or a unit, it is that end's if it stands clearly on its side.
    for role, index in [(name, place) for name in ("rack", "unit") for place in unsided[name]]:
        if index < columns.get("a_port", 0) < columns.get("z_name", 0):
            columns.setdefault(f"a_{role}", index)
        elif index > columns.get("z_name", index) > columns.get("a_port", index):
            columns.setdefault(f"z_{role}", index)
