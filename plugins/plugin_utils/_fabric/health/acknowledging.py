"""End findings about what has happened, once somebody has dealt with it. What is so now stays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import inf

from ....module_utils._core.errors import FleetError, did_you_mean
from ....module_utils._fabric.labels import port_name
from ....module_utils._fabric.model import ACTIVE, End, Fabric, Node
from .history import History

ALL = "all"


def acknowledge(history: History, fabric: Fabric, names: Sequence[str]) -> None:
    """`all` spares the switches that are down: one that is forgotten is never missed again, so it must be named."""
    wanted = {name.strip().casefold(): name for name in names}
    if wanted.pop(ALL, None):
        history.forget_until(inf)
    if not wanted:
        return
    known = history.around(fabric)
    nodes, ends = _find(known, wanted)
    for link in {known.link_at[end].ends for end in ends} & history.cables.keys():
        history.cables[link].forget_until(inf)
        # What it counted between the last look and going down would otherwise be news when it is back.
        if link[0] not in fabric.link_at or fabric.link_at[link[0]].state != ACTIVE:
            history.cables[link].totals = [None, None]
    for node in nodes:
        history.incidents.pop(node.guid if node.is_switch else node.host or "", None)
    history.forget_nodes(_absent_chips(nodes, known, fabric))


def _find(known: Fabric, wanted: Mapping[str, str]) -> tuple[list[Node], list[End]]:
    """The nodes that are named, and the ports that are named or theirs. `wanted` has each name as it was typed."""
    nodes = [node for node in known.nodes.values() if wanted.keys() & _names_of(node)]
    guids = {node.guid for node in nodes}
    ends = [end for end in known.link_at if end.guid in guids or wanted.keys() & _names_of_port(known, end)]
    found = set[str]().union(*map(_names_of, nodes), *(_names_of_port(known, end) for end in ends))
    if unknown := [name for folded, name in wanted.items() if folded not in found]:
        hint = did_you_mean(unknown[0], [node.name for node in known.nodes.values()])
        raise FleetError(f"'{unknown[0]}' cannot be acknowledged: it is no switch, host or port that is known.{hint}")
    return nodes, ends


def _names_of(node: Node) -> set[str]:
    return {name.casefold() for name in (node.name, node.guid, node.guid[2:], node.host) if name}


def _names_of_port(known: Fabric, end: End) -> set[str]:
    return {port_name(known, end).casefold(), str(end)}


def _absent_chips(named: Iterable[Node], known: Fabric, fabric: Fabric) -> list[str]:
    chassis = {node.chassis for node in named if node.is_switch and node.guid not in fabric.nodes}
    absent = (node for node in known.switches if node.guid not in fabric.nodes)
    return [node.guid for node in absent if node.chassis in chassis]
