"""What a host that is to run a subnet manager finds: its port, the master, and the fabric."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..._core.commands import CommandNotFoundError, CommandTimeoutError, run
from ..._core.errors import FleetError
from ..connection import Connection
from ..diags.ibnetdiscover import complaints_in, parse_discovery
from ..diags.tools import run_tool
from ..labels import host_key, name_nodes
from ..model import Fabric

_ADAPTER = re.compile(r"^CA '(.+)'$", re.MULTILINE)
_CABLED_PORT = re.compile(
    r"State: (?P<state>\w+)\s+Physical state: LinkUp\n(?:.*: .*\n)*?"
    r"\s*Port GUID: (?P<guid>\w+)\s+Link layer: (?:IB|InfiniB)"
)
_MASTER = re.compile(r"sm guid (0x\w+),.*SMINFO_MASTER")


class OwnPort(NamedTuple):
    adapter: str
    guid: str
    is_active: bool
    """A manager has brought it up, so the fabric may carry jobs, whether or not that manager answers now."""


def find_port(connection: Connection) -> OwnPort:
    try:
        listing = run(["ibstat"], connection.timeout).stdout
    except CommandNotFoundError:
        raise FleetError("ibstat is not installed. It comes with infiniband-diags.") from None
    return choose_port(listing, connection.adapter)


def choose_port(ibstat: str, adapter: str | None) -> OwnPort:
    """Without a manager no port is active, so a link is all that can be asked for."""
    parts = _ADAPTER.split(ibstat)[1:]
    ports = [
        OwnPort(name, found["guid"], found["state"] == "Active")
        for name, text in zip(parts[::2], parts[1::2])
        if (found := _CABLED_PORT.search(text))
    ]
    names = ", ".join(port.adapter for port in ports)
    chosen = [port for port in ports if adapter in (None, port.adapter)]
    if len(chosen) > 1:
        raise FleetError(f"{names} have InfiniBand links. Name the manager's in infiniband_manager_adapter.")
    if not chosen:
        raise FleetError(
            f"{adapter} has no InfiniBand link. These have: {names}."
            if ports
            else "No adapter has an InfiniBand link, which a subnet manager needs. Check the cable, and see `ibstat`."
        )
    return chosen[0]


def find_master(connection: Connection) -> str | None:
    """The GUID of its port."""
    found = _MASTER.search(run_tool(connection, "sminfo").stdout)
    return f"0x{int(found[1], 16):016x}" if found else None


def name_if_stranger(fabric: Fabric, port_guid: str, peers: Iterable[str]) -> str | None:
    """What to call the owner of a port, unless its description shows it to be one of these hosts."""
    owners = {guid: end.guid for end, guid in fabric.port_guids.items()}
    node = fabric.nodes.get(owners.get(port_guid, port_guid))
    if node is None:
        return port_guid
    return None if node.host and host_key(node.host) in map(host_key, peers) else node.name


def discover_without_manager(connection: Connection) -> Fabric:
    """ibnetdiscover sends by directed routes."""
    try:
        answer = run_tool(connection, "ibnetdiscover")
    except CommandTimeoutError as error:
        return Fabric({}, [], gaps=[str(error)])
    if answer.status != 0:
        return Fabric({}, [], gaps=[answer.failure])
    fabric = parse_discovery(answer.stdout)
    fabric.gaps += complaints_in(answer.stderr.splitlines())
    name_nodes(fabric.nodes)
    return fabric
