"""Find the nodes that `ibnetdiscover` would show. UFM has none: it has systems, and their ports."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping

from ..labels import TWIN_PORT_COUNT
from ..model import ADAPTER, SWITCH, End, Node, is_aggregation_node
from .resources import Port, System

_CHIP = re.compile(r"\b([LS])(\d+)/(U\d+)\b")
_TWIN_LABEL = re.compile(r"(\d+/)?\d+/[12]")


def adapter_port_guids(systems: Mapping[str, System], ports: Mapping[End, Port]) -> dict[End, str]:
    """As `Fabric.port_guids`. Only the record of the port at the far end has an adapter's node GUID."""
    claims = {
        port.peer: End(port.peer_node_guid, port.peer.port)
        for port in ports.values()
        if port.peer and port.peer_node_guid and not _is_on_switch(ports.get(port.peer), systems)
    }
    if len(set(claims.values())) < len(claims):
        # This UFM gives the host's GUID there. Since ConnectX-4, a port has its node's GUID anyway.
        claims = {}
    for end, port in ports.items():
        # Older cards count their ports' GUIDs up from the node's, which for a host's first card is the system's.
        is_counted_up = int(end.guid, 16) - int(port.system_guid or "0", 16) == end.port
        if port.system_guid and is_counted_up and not _is_on_switch(port, systems):
            claims.setdefault(end, End(port.system_guid, end.port))
    claimed = Counter(claims.values())
    return {
        node: port.guid for port, node in claims.items() if claimed[node] == 1 and node != port and node not in ports
    }


def _is_on_switch(port: Port | None, systems: Mapping[str, System]) -> bool:
    system = systems.get(port.system_guid or "") if port else None
    return system is not None and system.type == SWITCH


def node_of(guid: str, port: Port, system: System, highest_port: int) -> Node:
    if system.type != SWITCH or is_aggregation_node(port.description):
        # Some versions write `HOST:DEVICE`.
        return Node(guid, ADAPTER, (port.description or system.name).replace(f"{system.name}:", f"{system.name} ", 1))
    if system.technology == "NDR" and _TWIN_LABEL.fullmatch(port.label or ""):
        highest_port = max(highest_port, TWIN_PORT_COUNT)
    return Node(guid, SWITCH, _switch_description(port, system), highest_port, system.guid)


def _switch_description(port: Port, system: System) -> str:
    """A port's own is `NAME:20`, or in a chassis `NAME:L1/U2/20`. A chip gets the one that it gives itself."""
    chip = _CHIP.search(f"{port.label} {port.description}")
    if chip and not _CHIP.search(system.name):
        return f"MF0;{system.name}:{system.model or ''}/{chip[1]}{chip[2]:0>2}/{chip[3]}"
    return system.name
