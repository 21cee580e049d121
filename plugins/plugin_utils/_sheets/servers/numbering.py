"""Names and addresses for the servers that have none. Each follows from its own row, so no other row can move it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any

import netaddr

from ....module_utils._core.errors import FleetError
from .. import cells
from ..table import Table
from .fields import Server, slug

_NAME_PARTS = {"rack": "node_rack", "rack_number": "node_rack", "unit": "node_unit", "serial": "node_serial"}
_BY_POSITION = "{rack}-u{unit:02}"
_BY_SERIAL = "{serial}"


@dataclass(frozen=True)
class Scheme:
    name_format: str | None = None
    host_subnet: str | None = None
    bmc_subnet: str | None = None
    addresses_per_rack: int = 64
    rack_numbers: Mapping[Any, Any] = field(default_factory=dict)
    reserved_addresses: Sequence[str] = ()


class Numbering:
    def __init__(self, scheme: Scheme, table: Table) -> None:
        self._table = table
        self._per_rack = scheme.addresses_per_rack
        has_position = {"node_rack", "node_unit"} <= table.columns.keys()
        self._name_format = scheme.name_format or (_BY_POSITION if has_position else _BY_SERIAL)
        self._name_parts = _name_parts(self._name_format)
        subnets = {"ansible_host": scheme.host_subnet, "bmc_address": scheme.bmc_subnet}
        self._subnets = {variable: _subnet(text) for variable, text in subnets.items() if text}
        self._reserved = netaddr.IPSet(block for text in scheme.reserved_addresses for block in _blocks(str(text)))
        if not all(type(number) is int and number >= 0 for number in scheme.rack_numbers.values()):
            raise FleetError("`rack_numbers` must give each rack a whole number, from 0 up.")
        self._rack_numbers = {slug(str(rack)): int(number) for rack, number in scheme.rack_numbers.items()}
        self._first_in_rack: dict[int, Server] = {}

    def complete(self, server: Server) -> None:
        for name in filter(server.lacks, ("hostname", *self._subnets)):
            needed = (
                {_NAME_PARTS[part] for part in self._name_parts} if name == "hostname" else {"node_rack", "node_unit"}
            )
            for missing in filter(server.lacks, needed):
                message = f"The row has no {name}, and no {missing} to derive one from. Fill in either."
                self._table.complain(message, server.row, missing)
            if not needed <= server.values.keys():
                continue
            try:
                server.values[name] = self._name(server) if name == "hostname" else self._address(server, name)
                server.derived.add(name)
            except FleetError as error:
                self._table.complain(str(error), server.row, "node_rack" if "node_rack" in needed else name)

    def _name(self, server: Server) -> str:
        name = self._name_format.format(
            rack=slug(server.values.get("node_rack", "")),
            rack_number=self._rack_number(server) if "rack_number" in self._name_parts else None,
            unit=server.values.get("node_unit"),
            serial=slug(server.values.get("node_serial", "")),
        )
        try:
            return cells.host_name(name)
        except FleetError:
            raise FleetError(f"{self._name_format} gives no valid host name here. Set `name_format`.") from None

    def _address(self, server: Server, variable: str) -> str:
        subnet, unit = self._subnets[variable], server.values["node_unit"]
        if unit >= self._per_rack:
            raise FleetError(f"The unit does not fit a rack's {self._per_rack} addresses. Raise `addresses_per_rack`.")
        offset = self._rack_number(server) * self._per_rack + unit
        if not 0 < offset < subnet.size - 1:
            raise FleetError(
                f"With {self._per_rack} addresses for each rack, {subnet} has none for this position. "
                "Give the rack a lower number in `rack_numbers`, or use a larger subnet."
            )
        address = netaddr.IPAddress(subnet.first + offset, subnet.version)
        if self._reserved and address in self._reserved:
            raise FleetError(f"The position gives {address}, which is reserved. Give the row its own {variable}.")
        return str(address)

    def _rack_number(self, server: Server) -> int:
        rack = server.values["node_rack"]
        number = self._rack_numbers.get(slug(rack))
        if number is None:
            numbers = re.findall("[0-9]+", rack)
            if len(numbers) != 1:
                raise FleetError("The rack's name does not hold exactly one number. Give it one in `rack_numbers`.")
            number = int(numbers[0])
        # Refused before any two addresses meet, because mending it later would renumber a rack that is in use.
        first = self._first_in_rack.setdefault(number, server)
        if first.values["node_rack"] != rack:
            raise FleetError(
                f"This rack has the same number as the other rack in row {first.row}. "
                "Give the newer of the two a free number in `rack_numbers`."
            )
        return number


def _name_parts(name_format: str) -> set[str]:
    try:
        parts = {part for _, part, _, _ in Formatter().parse(name_format) if part is not None}
        if parts and parts <= _NAME_PARTS.keys():
            name_format.format(rack="r01", rack_number=1, unit=1, serial="a")
            return parts
    except (ValueError, LookupError):
        pass
    raise FleetError(f"`name_format` must be made of text and {', '.join(_NAME_PARTS)}, as in gpu-{_BY_POSITION}.")


def _subnet(text: str) -> netaddr.IPNetwork:
    try:
        subnet = netaddr.IPNetwork(text)
        if "/" in text and subnet.ip == subnet.network:
            return subnet
    except (netaddr.AddrFormatError, ValueError):
        pass
    raise FleetError(f"{text} is not a subnet. Give its first address and its length, as in 10.0.0.0/16.")


def _blocks(text: str) -> list[netaddr.IPNetwork]:
    first, _, last = (part.strip() for part in text.partition("-"))
    try:
        return netaddr.IPRange(first, last).cidrs() if last else [netaddr.IPNetwork(first)]
    except (netaddr.AddrFormatError, ValueError):
        raise FleetError(f"`reserved_addresses` takes addresses, subnets and FIRST-LAST, but not {text}.") from None
