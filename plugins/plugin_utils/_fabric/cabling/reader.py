"""Read cabling plans from CSV, NDT and xlsx files, and note all that is wrong with their cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ....module_utils._core.errors import FleetError
from ....module_utils._core.identifiers import is_scientific
from ....module_utils._core.wording import counted
from ..._sheets import cells, limits
from ..._sheets.csv_reader import read_csv
from ..._sheets.grid import Grid
from ..._sheets.table import Table
from ..._sheets.workbook import is_workbook, read_workbook
from .headings import SIDES, Headings
from .plan import Plan, PlannedCable, PlannedEnd
from .ports import Port, read_gbps, read_port

_NO_HEADER = (
    "No row has a heading for the name and the port of each end, such as A-Name, A-Port, Z-Name and Z-Port. "
    "Add a header, or give your headings in `columns`."
)
_OTHER_NETWORK = re.compile(r"eth(ernet)?|roce|nvlink|mgmt|management|oob|console|serial|power", re.IGNORECASE)
_NO_DEVICE = re.compile(r"spare|unused|empty|free|reserved|not (used|connected)|n/?c", re.IGNORECASE)


def read_plan(
    paths: Sequence[Path],
    columns: Mapping[str, str | None] | None = None,
    worksheets: Collection[str] = (),
    encoding: str | None = None,
) -> Plan:
    headings = Headings(columns or {})
    plan = Plan(", ".join(path.name for path in paths))
    for path in paths:
        try:
            tables = list(_tables(path, _grids(path, headings, worksheets, encoding), headings, plan))
        except FleetError as error:
            plan.refusals.append(f"{path}: {error}")
            continue
        for table in tables:
            _Rows(table).add_to(plan)
            try:
                table.refuse_if_problems()
            except FleetError as error:
                plan.refusals.append(str(error))
    if not plan.cables:
        raise FleetError("\n".join(plan.refusals) or f"{plan.name} lists no cable. Check that it is the right file.")
    return plan


def _grids(path: Path, headings: Headings, worksheets: Collection[str], encoding: str | None) -> list[Grid]:
    try:
        content = limits.FILE.read_file(path)
    except OSError as error:
        raise FleetError(f"It cannot be read: {error.strerror}.") from None
    if not is_workbook(content):
        return [read_csv(content, encoding, headings.merit)]
    titles: list[str | None] = [*worksheets] or [None]
    return [grid for title in titles for grid in read_workbook(content, title)]


def _tables(path: Path, grids: list[Grid], headings: Headings, plan: Plan) -> Iterator[Table]:
    headers = [headings.find(grid) for grid in grids]
    if not any(headers):
        raise FleetError(_NO_HEADER)
    for grid, header in zip(grids, headers):
        if header:
            yield Table(path.name, grid, header)
        elif headings.resembles_a_plan(grid):
            raise FleetError(f"Worksheet {grid.worksheet}: {_NO_HEADER} To leave it out, set `worksheets`.")
        elif grid.rows:
            plan.skipped.append(f"{path.name}, worksheet {grid.worksheet}: it has no header of a plan")


class _Rows:
    def __init__(self, table: Table) -> None:
        self._table = table
        # A name or a port recurs in hundreds of rows.
        self._parsers = {role: cache(_unless_empty(parse)) for role, parse in _PARSERS.items()}

    def add_to(self, plan: Plan) -> None:
        table = self._table
        rows = [row for row in table.rows if not _OTHER_NETWORK.fullmatch(table.text(row, "protocol"))]
        if others := len(table.rows) - len(rows):
            plan.skipped.append(f"{table.source}: {counted(others, 'row')} of another network")
        spare = {row for row in rows if self._is_spare(row, "a") or self._is_spare(row, "z")}
        if spare:
            plan.skipped.append(f"{table.source}: {counted(len(spare), 'row')} without a far end")
        rows = [row for row in rows if row not in spare]
        ends = zip(*(self._ends(rows, side) for side in SIDES))
        details = zip(*(self._column(rows, role, role) for role in ("label", "length", "speed")))
        for row, (one, other), detail in zip(rows, ends, details):
            if one and other:
                plan.cables.append(PlannedCable((one, other), table.source, row, *detail))

    def _is_spare(self, row: int, side: str) -> bool:
        name = self._table.text(row, f"{side}_name")
        return _names_nothing(name) and (bool(name) or not cells.unmarked(self._table.text(row, f"{side}_port")))

    def _ends(self, rows: list[int], side: str) -> Iterator[PlannedEnd | None]:
        columns = (self._column(rows, f"{side}_{role}", role) for role in ("name", "port", "rack", "unit"))
        for row, name, port, rack, unit in zip(rows, *columns):
            if self._is_whole(row, side, name, port):
                yield PlannedEnd(name, port or Port(), rack, unit, self._table.text(row, f"{side}_guid"))
            else:
                yield None

    def _is_whole(self, row: int, side: str, name: str | None, port: Port | None) -> bool:
        if name is None:
            if not self._table.text(row, f"{side}_name"):
                self._table.complain("It is empty. Name the device in every row.", row, f"{side}_name")
            return False
        if port is None:
            return not cells.unmarked(self._table.text(row, f"{side}_port"))
        if port.host and port.host.partition(".")[0] != name.casefold().partition(".")[0]:
            self._table.complain("It is not a port of the device in this row. Correct it.", row, f"{side}_port")
            return False
        return True

    def _column(self, rows: list[int], field: str, role: str) -> list[Any]:
        if field not in self._table.columns:
            return [None] * len(rows)
        read, parse = self._table.read, self._parsers[role]
        return [read(row, field, parse) for row in rows]


def _unless_empty(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: parse(bare) if (bare := cells.unmarked(text)) else None


@cache
def _names_nothing(text: str) -> bool:
    bare = cells.unmarked(text)
    return not bare or _NO_DEVICE.fullmatch(bare) is not None


def _name(text: str) -> str:
    if is_scientific(text):
        raise FleetError(f"A spreadsheet has rounded this GUID to a power of ten. {cells.FROM_THE_SOURCE}")
    return " ".join(text.split())


_PARSERS: dict[str, Callable[[str], Any]] = {
    "name": _name,
    "port": read_port,
    "rack": str,
    "unit": cells.unit,
    "label": str,
    "length": str,
    "speed": read_gbps,
}
