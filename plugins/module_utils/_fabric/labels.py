"""Name nodes and ports as the people on the floor know them."""

from __future__ import annotations

import re
from collections import Counter

from .model import End, Fabric, Node

# A managed switch: MF0;NAME:MQM8700/U1. A chip in a chassis: MF0;NAME:MCS8500/L16/U2.
_MANAGED = re.compile(r"MF\d+;(?P<name>.+):[^:/]*(?P<slot>/[LS]\d+)?(?P<chip>/U\d+)")
_FACTORY = re.compile(
    r"Mellanox|NVIDIA Corp|^MT\d{4}|^localhost\b|^\(none\)|InfiniScale|QLogic|Voltaire", re.IGNORECASE
)
_HOST_AND_DEVICE = re.compile(r"(?P<host>\S+)(?:\s+(?P<device>\S+))?")
TWIN_PORT_COUNT = 64
"""Quantum-2 has 32 cages of two ports, and perhaps a 65th port for its aggregation node."""


def name_nodes(nodes: dict[str, Node]) -> None:
    """Fill in what the descriptions tell. A name that several nodes claim tells nothing, so they keep their GUIDs."""
    for node in nodes.values():
        if node.is_switch:
            node.name = switch_name(node.description)
        elif not _FACTORY.search(node.description) and (match := _HOST_AND_DEVICE.fullmatch(node.description)):
            node.host, node.device = match.groups()
            node.name = " ".join(node.description.split())
    claims = Counter(node.name for node in nodes.values())
    for node in nodes.values():
        if not node.name or claims[node.name] > 1:
            node.name = f"{node.host} {node.guid}" if node.host else node.guid


def switch_name(description: str) -> str:
    """Empty for a factory's description."""
    if managed := _MANAGED.fullmatch(description):
        return managed["name"] + (managed["slot"] + managed["chip"] if managed["slot"] else "")
    return "" if _FACTORY.search(description) else description


def host_key(host: str) -> str:
    """The same with and without its domain, and in any case."""
    return host.partition(".")[0].casefold()


def has_twin_ports(node: Node) -> bool:
    return node.is_switch and node.port_count in (TWIN_PORT_COUNT, TWIN_PORT_COUNT + 1)


def faceplate(node: Node, port: int) -> str:
    """What is printed beside the port. On a switch with twin ports, port 33 is 17/1: cage 17, first half."""
    if not has_twin_ports(node) or not 1 <= port <= TWIN_PORT_COUNT:
        return str(port)
    cage, half = divmod(port - 1, 2)
    return f"{cage + 1}/{half + 1}"


def twin_port(cage: int, half: int) -> int:
    return 2 * (cage - 1) + half


def port_name(fabric: Fabric, end: End) -> str:
    """`leaf-3 port 17/1`, or `gpu007 mlx5_3`."""
    node = fabric.nodes.get(end.guid)
    if node is None:
        return f"{end.guid} port {end.port}"
    if not node.is_switch and end.port == 1:
        return node.name
    return f"{node.name} port {faceplate(node, end.port)}"


def position(node: Node) -> str:
    """`rack A12, U40`, or as much of that as is known."""
    parts = [f"rack {node.rack}" if node.rack else "", f"U{node.unit}" if node.unit else ""]
    return ", ".join(filter(None, parts))


def port_and_position(fabric: Fabric, end: End) -> str:
    """`leaf-3 port 17/1 (rack A12, U40)`."""
    where = position(fabric.nodes[end.guid]) if end.guid in fabric.nodes else ""
    return port_name(fabric, end) + (f" ({where})" if where else "")
