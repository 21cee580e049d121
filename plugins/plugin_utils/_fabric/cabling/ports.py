"""Read a port, and a speed, as people write them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ....module_utils._core.errors import FleetError
from ....module_utils._fabric.labels import TWIN_PORT_COUNT, twin_port
from ....module_utils._fabric.model import LANE_GBPS, Node

PLAIN = "7"
IN_SLOT = "1/7"
TWIN = "17/1"

_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]|ene|f[eé]v|gen)[a-z]*\.?"
_DATE = re.compile(
    rf"""
    \d+[-/. ]+[^\W\d]{{3,9}}\.?(?:[-/. ,]+\d+)? | {_MONTH}[-/. ]+\d+(?:[-/. ,]+\d+)?    # 17-Jan, Jan-17
    | (?:\d{{4}}[-/.]\d+[-/.]\d+ | \d+[-/.]\d+[-/.](?:\d{{4}}|0\d))(?:[ t].*)?          # 2001-01-17, 1/17/01
    | \d+月\d+日
    | [2-6]\d{{4}}(?:[.,]0+)?                                                           # days since 1900
    """,
    re.VERBOSE,
)
_NUMBERS = re.compile(
    r"(?:(?:port|p|ib|rail)[\s#:_-]*(?=\d+/)|(?:port|p|rail)[\s#:_-]*|#)?(\d+(?:/\d+){0,2})(?:[.,]0+)?"
)
_NVOS = re.compile(r"sw(\d+)p([12])")
_IN_CHASSIS = re.compile(r"blade\s*(\d+)[\s_]*port\s*(\d+)/(\d+)|l(\d+)/u?(\d+)/p?(\d+)")
_ADAPTER = re.compile(r"(?:(\S+)\s+)??((?:hca|nic) \d+|[a-z][\w.-]*)(?:(?:\s*[/:]\s*p?|\s+(?:p|port)\s*)([12]))?")
_GENERATION = "|".join(LANE_GBPS)
_NAMED_SPEED = re.compile(rf"(?:(\d+)x\s*)?({_GENERATION})(?:\s*(\d+)x|[\s-]*(\d+)g?)?", re.IGNORECASE)
_RATE = re.compile(r"(\d+)(?:[.,]0+)?\s*(?:g|gb|gbps|gb/s|gb/sec|gbit/s)?", re.IGNORECASE)
_NAME_AND_RATE = re.compile(rf"(?:{_GENERATION})\W*(\d+)\s*g\S*|(\d+)\s*g\S*\W+(?:{_GENERATION})\)?", re.IGNORECASE)
_USUAL_WIDTH = 4
# Twice a Quantum's and a Quantum-2's, and perhaps one more for the aggregation node.
_SPLIT_PORT_COUNTS = (80, 81, 128, 129)

HostPort = tuple[str, int | None]
"""A `Port`'s device and number."""


class Port(NamedTuple):
    """With neither a number nor a device, the cell was empty."""

    number: int | None = None
    form: str = PLAIN
    chip: str = ""
    """In a chassis: `/L16/U2`."""
    device: str = ""
    """An adapter, such as `mlx5_3`. Then `number` is the port on that adapter."""
    host: str = ""
    """What stood before the device, as in NDT files."""


def read_port(text: str) -> Port:
    text = re.sub(r"\s*/\s*", "/", text.casefold())
    if _DATE.fullmatch(text):
        raise FleetError(
            "A spreadsheet has turned this port into a date. Format the column as text and enter it again."
        )
    if numbers := _NUMBERS.fullmatch(text):
        return _numbered(*map(int, numbers[1].split("/")))
    if nvos := _NVOS.fullmatch(text):
        return _numbered(int(nvos[1]), int(nvos[2]))
    if chassis := _IN_CHASSIS.fullmatch(text):
        blade, chip, number = (int(part) for part in chassis.groups() if part)
        return Port(number, chip=f"/L{blade:02}/U{chip}")
    if adapter := _ADAPTER.fullmatch(text):
        return Port(int(adapter[3]) if adapter[3] else None, device=adapter[2], host=adapter[1] or "")
    raise _not_a_port()


def on_switch(switch: Node, port: Port) -> int:
    """The number that a discovery gives to the port."""
    if port.device or not port.number:
        raise FleetError(f"{switch.name} is a switch, and this is none of its ports. Write it as 7 or 17/1.")
    if port.form != PLAIN and switch.port_count in _SPLIT_PORT_COUNTS:
        raise FleetError(f"{switch.name} can split its ports, which renumbers them. Write ibnetdiscover's number.")
    if port.form == TWIN and 0 < switch.port_count < TWIN_PORT_COUNT:
        raise FleetError(f"{switch.name} has one port in each cage. Write its number alone.")
    if port.form == IN_SLOT and switch.port_count >= TWIN_PORT_COUNT:
        raise FleetError(f"{switch.name} has two ports in each cage. Write which, as in 17/1 or 1/17/1.")
    if 0 < switch.port_count < port.number:
        raise FleetError(f"{switch.name} has only {switch.port_count} ports. Correct this one.")
    return port.number


def read_host_ports(given: Mapping[str, object]) -> dict[HostPort, str]:
    """Each key is read as the plan's cells are, so that `Port 1` and 1 are the same."""
    devices = {}
    for key, device in given.items():
        try:
            port = read_port(key)
        except FleetError:
            port = Port()
        if not isinstance(device, str) or not device or (port.number is None and not port.device):
            raise FleetError(f"`host_ports` maps ports to devices, as in {{1: mlx5_0}}. Correct its entry {key}.")
        devices[port.device, port.number] = device
    return devices


def read_gbps(text: str) -> float:
    """Of NDR, 4xHDR, HDR100, 400G or 400G NDR."""
    if rate := _RATE.fullmatch(text):
        return float(rate[1])
    if named := _NAMED_SPEED.fullmatch(text):
        lanes = int(named[1] or named[3] or _USUAL_WIDTH)
        return float(named[4]) if named[4] else lanes * LANE_GBPS[named[2].upper()]
    if both := _NAME_AND_RATE.fullmatch(text):
        return float(both[1] or both[2])
    raise FleetError("It is not a speed. Write it as NDR, 4xHDR or 400G.")


def _numbered(*parts: int) -> Port:
    """1/1 and 1/2 are the same ports whether the 1 is a slot or a cage."""
    if len(parts) == 1:
        return Port(parts[0])
    *slot, cage, half = parts
    if not slot and cage == 1:
        return Port(half, IN_SLOT if half > 2 else PLAIN)
    if slot not in ([], [1]) or half not in (1, 2) or not cage:
        raise _not_a_port()
    return Port(twin_port(cage, half), TWIN)


def _not_a_port() -> FleetError:
    return FleetError("It is not a port. Write it as 7, 17/1, 1/17/1, Blade 16_Port 2/20 or mlx5_3.")
