"""Read the forwarding tables with infiniband-diags. UFM's REST API does not offer them, but its host has the tools."""

from __future__ import annotations

from ..._core.commands import MOST_OF_A_LISTING
from ..._core.errors import FleetError
from ..connection import Connection
from ..forwarding import ForwardingTables, parse_tables
from .tools import run_tool


def read_tables(connection: Connection) -> ForwardingTables:
    """A burn-in can do without them, so a failure is one of their `problems`."""
    try:
        answer = run_tool(connection, "dump_fts", "-n", most_bytes=MOST_OF_A_LISTING).checked()
    except FleetError as error:
        return ForwardingTables(problems=[str(error)])
    return parse_tables(answer.stdout, answer.stderr)
