"""Turn a handover sheet into servers, or refuse it with all its problems."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._core.errors import FleetError
from ..header import Columns
from ..table import Sheet, Table, read_table
from .checks import check_duplicates, check_racks, check_serials
from .fields import FIELDS, FOREIGN, PARSERS, POSITION_PARSERS, Server, slug
from .grouping import Assignment, Grouping
from .numbering import Numbering, Scheme

_POSITION = {"node_rack", "node_unit"}
# Any word would pass for a host name.
_NUMERIC_ADDRESS = re.compile("[0-9.]+|.*:[0-9a-f]+")


@dataclass(frozen=True)
class Settings:
    columns: Mapping[str, str | None] = field(default_factory=dict)
    scheme: Scheme = field(default_factory=Scheme)
    assignment: Assignment = field(default_factory=Assignment)
    short_serials: Collection[str] = ()


def read_handover(sheet: Sheet, settings: Settings) -> tuple[Table, list[Server]]:
    table = read_table(sheet, Columns(FIELDS, settings.columns, FOREIGN))
    table.share_position_column(_POSITION.difference(settings.columns), ("node_rack", "node_unit", "location"))
    # A location may be a town.
    table.columns.pop("location", None)
    _take_back_servers(table)
    is_combined = table.columns.get("node_rack") == table.columns.get("node_unit")
    parsers = {**PARSERS, **POSITION_PARSERS} if is_combined else PARSERS
    numbering, grouping = Numbering(settings.scheme, table), Grouping(settings.assignment, table)
    servers = []
    for row in table.rows:
        server = None if grouping.leaves_out(row) else _read_server(table, row, parsers)
        if server and not _is_empty_slot(table, server):
            servers.append(server)
        else:
            table.skipped_rows.append(row)
    if not servers:
        table.complain("No server follows this header. Check that it is the right sheet.", table.header.row)

    _spell_racks_alike(servers)
    for server in servers:
        numbering.complete(server)
        grouping.assign(server)
    grouping.check_members(servers)
    check_serials(table, servers, settings.short_serials)
    check_racks(table, servers)
    check_duplicates(table, servers)
    table.refuse_if_problems()
    return table, servers


def _take_back_servers(table: Table) -> None:
    """A short row looks like a remark if its host is named `source`, or its password starts with `# `."""
    lengths = {len(table.text(row, "node_serial")) for row in table.rows}
    servers = {row for row in table.skipped_rows if _has_identifier(table, row, lengths)}
    table.rows = sorted({*table.rows, *servers})
    table.skipped_rows = [row for row in table.skipped_rows if row not in servers]


def _has_identifier(table: Table, row: int, serial_lengths: Collection[int]) -> bool:
    serial = table.text(row, "node_serial")
    if len(serial) in serial_lengths and serial.isalnum() and not serial.isalpha():
        return True
    for name in ("node_mac", "bmc_mac", "ansible_host", "bmc_address"):
        with contextlib.suppress(FleetError):
            if _NUMERIC_ADDRESS.fullmatch(PARSERS[name](table.text(row, name))):
                return True
    return False


def _read_server(table: Table, row: int, parsers: Mapping[str, Callable[[str], Any]]) -> Server:
    read = {name: table.read(row, name, parsers[name]) for name in table.columns if table.text(row, name)}
    values = {name: value for name, value in read.items() if value not in (None, "")}
    return Server(row, values, unreadable={name for name, value in read.items() if value is None})


def _is_empty_slot(table: Table, server: Server) -> bool:
    """A rack plan has a row for every unit. Only the missing serial tells that no server stands there."""
    filled = server.values.keys() | server.unreadable
    return not filled or ("node_serial" in table.columns and filled <= _POSITION)


def _spell_racks_alike(servers: list[Server]) -> None:
    """Power-ons are staggered by rack, so R01 and r01 must be one."""
    spellings: dict[str, str] = {}
    for server in servers:
        if rack := server.values.get("node_rack"):
            server.values["node_rack"] = spellings.setdefault(slug(rack), rack)
