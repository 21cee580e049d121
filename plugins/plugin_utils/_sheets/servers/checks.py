"""What shows only when a sheet's servers are compared."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ....module_utils._bmc.address import parse_address
from ..cells import FROM_THE_SOURCE
from ..header import squashed
from ..table import Table
from .fields import SERVICE_TAG, Server

_SERVICE_TAG_LENGTH = 7


def check_duplicates(table: Table, servers: Sequence[Server]) -> None:
    owners: dict[tuple[str, object], tuple[Server, str]] = {}
    for server in servers:
        for field, what, value in _claims(server):
            owner, owners_field = owners.setdefault((what, value), (server, field))
            if owner is server and owners_field == field:
                continue
            if field in server.derived and owners_field in owner.derived and _share_position(server, owner):
                continue
            subject = f"The derived {field}" if field in server.derived else f"This {what}"
            where = (
                f"the derived {owners_field}"
                if owners_field in owner.derived
                else f"column {table.label(owners_field)}"
            )
            table.complain(f"{subject} is a duplicate of row {owner.row}, {where}. Correct one.", server.row, field)


def _share_position(server: Server, other: Server) -> bool:
    """That is reported once, and not again for all that follows from it."""
    return server is not other and _position(server) is not None and _position(server) == _position(other)


def _position(server: Server) -> tuple[str, int] | None:
    values = server.values
    return (values["node_rack"], values["node_unit"]) if {"node_rack", "node_unit"} <= values.keys() else None


def _claims(server: Server) -> Iterator[tuple[str, str, object]]:
    """What only one server can have: its field, what it is, and its value."""
    kinds = {
        "hostname": "host name",
        "node_serial": "serial",
        "node_mac": "MAC address",
        "bmc_mac": "MAC address",
        "ansible_host": "address",
    }
    yield from ((field, what, server.values[field]) for field, what in kinds.items() if field in server.values)
    if "bmc_address" in server.values:
        yield "bmc_address", "address", _one_spelling(server.values["bmc_address"])
    if position := _position(server):
        yield "node_unit", "rack position", position


def _one_spelling(bmc_address: str) -> str:
    if ":" not in bmc_address:
        return bmc_address
    address = parse_address(bmc_address)
    return address.host if address.port in (80, 443) else address.endpoint


def check_racks(table: Table, servers: Sequence[Server]) -> None:
    """R1, R01 and R 01 would be three racks, each with its own names and its own share of the power-ons."""
    firsts: dict[tuple[str, ...], Server] = {}
    for server in servers:
        if rack := server.values.get("node_rack"):
            first = firsts.setdefault(tuple(re.findall(r"[^\W\d_]+|[1-9][0-9]*|0(?![0-9])", rack.casefold())), server)
            if first.values["node_rack"] != rack:
                message = f"This rack differs from that in row {first.row} only in zeros or spaces. Spell them alike."
                table.complain(message, server.row, "node_rack")


def check_serials(table: Table, servers: Sequence[Server], confirmed: Collection[str]) -> None:
    """A serial of digits alone that is shorter than the rest has lost its leading zeros."""
    if "node_serial" not in table.columns:
        return
    lengths = Counter(len(server.values["node_serial"]) for server in servers if "node_serial" in server.values)
    usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
    if re.fullmatch(SERVICE_TAG, squashed(table.header.headings[table.columns["node_serial"]])):
        usual = max(usual, _SERVICE_TAG_LENGTH)
    for server in servers:
        serial = server.values.get("node_serial", "")
        if server.lacks("node_serial") and not (server.lacks("bmc_address") and server.lacks("bmc_mac")):
            table.complain("It is empty, and no BMC is used without its serial. Fill it in.", server.row, "node_serial")
        elif re.fullmatch("[1-9][0-9]*", serial) and len(serial) < usual and serial not in confirmed:
            table.complain(
                f"This serial has {len(serial)} digits, not {usual}: a spreadsheet has dropped its leading zeros. "
                f"{FROM_THE_SOURCE} If it is right, list it in `short_serials`.",
                server.row,
                "node_serial",
            )
