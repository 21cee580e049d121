"""Read the sheet that says where each switch stands, and name the switches by it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import is_scientific, normalize_guid
from .._sheets import cells, limits
from .._sheets.header import Columns, Field
from .._sheets.problems import SheetError
from .._sheets.table import Sheet, Table, read_table
from .._sheets.workbook import is_workbook, read_workbook
from .switch_name import NameFormat, checked_name

Value = TypeVar("Value")

_SWITCH = "(ib|infiniband)?(switch|device|node)?"
_FIELDS = (
    Field(
        "guid",
        [rf"{_SWITCH}(node)?guid(hex)?", rf"{_SWITCH}(sys(tem)?(image|img)?|chassis|base)guid"],
    ),
    Field("name", [rf"(new|wanted|target){_SWITCH}name", rf"{_SWITCH}(host)?name", "switch|label"]),
    Field("rack", ["rack(name|id|number|no|label)?", "(cabinet|cab)(name|id|number|no)?|racklocation"]),
    Field(
        "unit", ["(rack|start|bottom|lowest)?(r?u|unit)(position|pos|location|slot)?", "(rack)?(position|elevation)"]
    ),
    Field("location", [rf"{_SWITCH}(physical)?location|rack(and)?(u|unit)location|rackandu(nit)?"]),
)
_FOREIGN = "(peer|remote|old|current|factory|pdu|psu|hca)(port)?"
# The reader's advice names options that only the sheet of servers has.
_WITHOUT_OPTIONS = {
    r"Add a header, or .*": "Add a header with GUID, Rack and Unit.",
    r"Choose one, as in .*": "Change the heading of one.",
    r"Choose with `worksheet`": "Let the title of only one hold the word Switch",
    r", or set `encoding`": "",
}
_GUID_DIGITS = 16
_AROUND_GUID_DIGITS = re.compile("[\u2010-\u2015]|^[Ss]-(?=[0-9a-fA-F]{16}$)")
_HEXADECIMAL_RUN = re.compile(r"[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class SwitchRow:
    guid: str
    """A chip's, or the system GUID that the chips of a chassis share."""
    name: str
    rack: str | None = None
    unit: int | None = None
    row: int = 0


def read_switch_sheet(path: str | Path, name_format: str | None = None) -> list[SwitchRow]:
    """A switch without a name of its own gets one by `name_format`. All of a sheet's problems are raised together."""
    naming = NameFormat(name_format)
    table = _open(Path(path).expanduser())
    if "guid" not in table.columns:
        table.complain("No column is headed GUID. Add one: `ibswitches` prints them.", table.header.row)
        table.refuse_if_problems()
    table.share_position_column(("rack", "unit"), ("rack", "unit", "location"))
    # A short row looks like a remark if its switch is named `end` or `source`.
    mistaken = [row for row in table.skipped_rows if _HEXADECIMAL_RUN.search(_digits(table.text(row, "guid")))]
    switches = [switch for row in sorted(table.rows + mistaken) if (switch := _read_row(table, row, naming))]
    _check_duplicates(table, switches)
    table.refuse_if_problems()
    if not switches:
        table.complain("No switch follows this header. Check that it is the right sheet.", table.header.row)
        table.refuse_if_problems()
    return switches


def _open(file: Path) -> Table:
    try:
        content = limits.FILE.read_file(file, f"The switch sheet {file}")
    except OSError as error:
        raise FleetError(f"The switch sheet {file} cannot be read on the controller: {error.strerror}.") from None
    columns = Columns(_FIELDS, {}, _FOREIGN)
    try:
        return read_table(Sheet(str(file), content, _worksheet(content, columns)), columns)
    except SheetError as error:
        problems = error.problems
    for option, advice in _WITHOUT_OPTIONS.items():
        problems = [replace(problem, message=re.sub(option, advice, problem.message)) for problem in problems]
    raise SheetError(str(file), problems)


def _worksheet(content: bytes, columns: Columns) -> str | None:
    """A site's workbook has the servers' racks too, and perhaps their adapters' GUIDs."""
    try:
        grids = read_workbook(content, None) if is_workbook(content) else []
    except FleetError:
        return None
    headers = {str(grid.worksheet): columns.find_header(grid) for grid in grids}
    titles = [title for title, header in headers.items() if header and "guid" in header.candidates]
    titles = [title for title in titles if "switch" in title.lower()] or titles
    return titles[0] if len(titles) == 1 else None


def _read_row(table: Table, row: int, naming: NameFormat) -> SwitchRow | None:
    given = {name for name in ("guid", "name", "rack", "unit") if cells.unmarked(table.text(row, name))}

    def read(name: str, parse: Callable[[str], Value]) -> Value | None:
        return table.read(row, name, lambda text: parse(cells.unmarked(text))) if name in given else None

    if "guid" not in given:
        # A rack plan has a row for every unit, but a switch that has a name was meant to be read.
        if "name" in given or table.text(row, "guid"):
            table.complain("This switch has no GUID. Fill it in, or remove the row.", row, "guid")
        return None
    is_combined = table.columns.get("rack") == table.columns.get("unit")
    guid, name = read("guid", _guid), read("name", checked_name)
    rack = read("rack", lambda text: _rack(_position(text)[0] if is_combined else text))
    unit = read("unit", lambda text: cells.unit((cells.rack_and_unit(text) or ("", text))[1]))
    if guid is None or any(
        value is None and key in given for key, value in [("name", name), ("rack", rack), ("unit", unit)]
    ):
        return None
    try:
        return SwitchRow(guid, name or naming.name(rack, unit), rack, unit, row)
    except FleetError as error:
        table.complain(str(error), row)
        return None


def _digits(text: str) -> str:
    return re.sub(r"[\s:.-]", "", _AROUND_GUID_DIGITS.sub("", text))


def _guid(text: str) -> str:
    if is_scientific(text):
        raise FleetError(
            f"A spreadsheet has turned this GUID into scientific notation, which loses digits. {cells.FROM_THE_SOURCE}"
        )
    if text.isdigit() and len(text) < _GUID_DIGITS:
        raise FleetError(
            f"This GUID has {len(text)} of its {_GUID_DIGITS} digits: a spreadsheet has dropped its leading zeros. "
            + cells.FROM_THE_SOURCE
        )
    try:
        guid = normalize_guid(_AROUND_GUID_DIGITS.sub("", text))
    except FleetError:
        raise FleetError(f"It is not a GUID, which has {_GUID_DIGITS} hexadecimal digits. Correct it.") from None
    if set(guid[2:]) in ({"0"}, {"f"}):
        raise FleetError("No switch has this GUID. Correct it.")
    return guid


def _position(text: str) -> tuple[str, str]:
    if not (parts := cells.rack_and_unit(text)):
        raise FleetError("Other cells of this column give both rack and unit. Write it as they do, or as A12-U40.")
    return parts


def _rack(text: str) -> str:
    if not text.isprintable() or not any(map(str.isalnum, text)):
        raise FleetError("It is not a rack's name. Correct it.")
    return text


def _check_duplicates(table: Table, switches: Sequence[SwitchRow]) -> None:
    """Two half-width switches may share a unit, if they have names of their own."""
    firsts: dict[tuple[str, str], SwitchRow] = {}
    for switch in switches:
        if (first := firsts.setdefault(("guid", switch.guid), switch)) is not switch:
            table.complain(f"This GUID is a duplicate of row {first.row}. Correct one.", switch.row, "guid")
        elif (first := firsts.setdefault(("name", switch.name.lower()), switch)) is not switch:
            table.complain(
                f"This switch would have the same name as that in row {first.row}. "
                "Correct its position, or give it another in a column headed Name.",
                switch.row,
            )
