"""Turn a handover sheet into servers, or refuse it with all its problems."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..header import Columns
from ..table import Sheet, Table, read_table
from .checks import check_duplicates, check_serials
from .fields import FIELDS, PARSERS, Server, slug
from .grouping import Assignment, Grouping
from .numbering import Numbering, Scheme

_POSITION = {"node_rack", "node_unit"}


@dataclass(frozen=True)
class Settings:
    columns: Mapping[str, str | None] = field(default_factory=dict)
    scheme: Scheme = field(default_factory=Scheme)
    assignment: Assignment = field(default_factory=Assignment)
    short_serials: Collection[str] = ()


def read_handover(sheet: Sheet, settings: Settings) -> tuple[Table, list[Server]]:
    table = read_table(sheet, Columns(FIELDS, settings.columns))
    numbering, grouping = Numbering(settings.scheme, table), Grouping(settings.assignment, table)
    servers = []
    for row in table.rows:
        server = None if grouping.leaves_out(row) else _read_server(table, row)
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
    check_duplicates(table, servers)
    table.refuse_if_problems()
    return table, servers


def _read_server(table: Table, row: int) -> Server:
    read = {name: table.read(row, name, PARSERS[name]) for name in table.columns if table.text(row, name)}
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
