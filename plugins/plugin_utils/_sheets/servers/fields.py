"""What a handover sheet can say about a server, and the headings under which vendors say it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ....module_utils._bmc.address import parse_address
from ....module_utils._core.errors import FleetError
from .. import cells
from ..header import Field

_BMC = r"(bmc|i?drac\d*|ipmi|ilo\d*|ilom|xcc\d?|imm|cimc|oob|outofband|redfish)(lan|nic|port|mgmt)?"
_HOST = r"(host|node|server|system|machine|device|os)"
_FACTORY = r"(factory|default|initial|unique|root|admin)*"
_SERIAL = r"(serial(number|num|no|nr)?|sn)"
_IP = r"ip(v4)?(address|addr)?"
_MAC = r"mac(address|addr|id)?"
_PASSWORD = r"(password|passwd|pass|pwd|pw)"
_USER = r"(user(name|id)?|login|account)"
SERVICE_TAG = r"(dell|system)?(service|svc)tag(number|no)?"
FOREIGN = (
    r"(ib|ipoib|infiniband|hca|roce|rdma|fabric|storage|dpu|bluefield|os|linux|ubuntu|ssh|bios|tor|leaf|pdu|psu|gpu"
    r"|(tor|leaf|mgmt|management|oob|ib)?switch|(mother|main|base)?board|mb|disk|drive|(nic|lan|lom|port)[2-9])"
    r"(port|nic)?\d*"
)
"""Whose MAC address, serial or password a column may hold, other than the server's or its BMC's."""

FIELDS = (
    Field("hostname", [rf"{_HOST}name|(inventory|os)hostname", "host|node|server|name|fqdn"]),
    Field(
        "node_serial", [rf"{SERVICE_TAG}{_SERIAL}?|{_SERIAL}{SERVICE_TAG}", rf"{_HOST}?{_SERIAL}", f"chassis{_SERIAL}"]
    ),
    Field("ansible_host", [rf"ansiblehost|{_HOST}({_IP}|address)", rf"(admin|pxe|provisioning){_IP}", _IP]),
    Field(
        "node_mac",
        [
            rf"(pxe|boot|pxeboot|bootstrap|provisioning)(nic|port)?{_MAC}|{_MAC}pxe",
            rf"({_HOST}|admin){_MAC}",
            rf"(embedded|onboard|integrated)?((nic|lom|lan|eno)(port)?1?|eth0){_MAC}1?|{_MAC}(nic|lom|lan)?1",
            _MAC,
        ],
    ),
    Field("bmc_address", [rf"{_BMC}({_IP}|address|addr|url)|{_IP}{_BMC}", rf"{_BMC}(host(name)?)?"]),
    Field("bmc_mac", [rf"{_BMC}{_MAC}|{_MAC}{_BMC}"]),
    Field("bmc_username", [rf"{_FACTORY}{_BMC}{_FACTORY}{_USER}", rf"{_FACTORY}{_USER}"]),
    Field("bmc_password", [rf"{_FACTORY}{_BMC}{_FACTORY}{_PASSWORD}", rf"{_FACTORY}{_PASSWORD}"]),
    Field("node_rack", [r"(node)?rack(name|id|number|no|label)?", r"(cabinet|cab)(name|id|number|no)?|racklocation"]),
    Field(
        "node_unit",
        [
            r"(node|rack|start|bottom|lowest)?(r?u|unit)(position|pos|location|slot)?",
            "(rack)?(position|slot|elevation)",
        ],
    ),
    Field("location", [r"(device|server|physical)?location|rack(and)?(u|unit)location|rackandu(nit)?"]),
    Field("node_profile", [r"(node|hardware)?profile"]),
    Field("role", [rf"{_HOST}?roles?", r"(ansible|inventory)?groups?|functionalgroup(name)?"]),
)


@dataclass
class Server:
    row: int
    values: dict[str, Any]
    """By field. What the row leaves empty is absent."""
    unreadable: set[str]
    """The fields whose cell was refused. Nothing is said about what follows from them."""
    derived: set[str] = field(default_factory=set)
    groups: list[str] = field(default_factory=list)

    def lacks(self, name: str) -> bool:
        return name not in self.values and name not in self.unreadable

    @property
    def variables(self) -> dict[str, Any]:
        variables = {name: value for name, value in self.values.items() if name not in ("hostname", "role")}
        if "node_mac" not in variables and variables.keys() & {"bmc_address", "bmc_mac", "node_serial"}:
            variables["node_mac_from_bmc"] = True
        return variables


@cache
def slug(text: str) -> str:
    """For a host's name, and for telling whether two spellings mean the same rack."""
    return re.sub(r"[\W_]+", "-", text.casefold()).strip("-")


def _bmc_address(text: str) -> str:
    try:
        return cells.address(text)
    except FleetError:
        if ":" not in text:
            raise
    try:
        cells.address(parse_address(text).host)
    except FleetError:
        raise FleetError("It is not a BMC's address. Give a host, host:port or https://host:port.") from None
    return text.lower()


def _rack(text: str) -> str:
    if not slug(text) or not text.isprintable():
        raise FleetError("It is not a rack's name. Correct it.")
    return text


def _part_of_position(index: int, parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if not (parts := cells.rack_and_unit(text)):
            raise FleetError("Other cells of this column give both rack and unit. Write it as they do, or as R01-U07.")
        return parse(parts[index])

    return read


def _unit(text: str) -> int:
    parts = cells.rack_and_unit(text)
    return cells.unit(parts[1] if parts else text)


def _unmarked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: parse(bare) if (bare := cells.unmarked(text)) else ""


PARSERS: dict[str, Callable[[str], Any]] = {
    "hostname": _unmarked(cells.host_name),
    "node_serial": _unmarked(cells.serial),
    "ansible_host": _unmarked(cells.address),
    "node_mac": _unmarked(cells.mac),
    "bmc_address": _unmarked(_bmc_address),
    "bmc_mac": _unmarked(cells.mac),
    "bmc_username": _unmarked(str),
    "bmc_password": str,
    "node_rack": _unmarked(_rack),
    "node_unit": _unmarked(_unit),
    "node_profile": _unmarked(str),
    "role": _unmarked(str),
}
"""Each returns the empty string for a cell that only says that there is no value."""
POSITION_PARSERS = {
    "node_rack": _unmarked(_part_of_position(0, _rack)),
    "node_unit": _unmarked(_part_of_position(1, cells.unit)),
}
"""For a sheet in which the two share a column."""
