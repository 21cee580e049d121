"""Which switches fat-tree routing starts from, and which adapters it must not take for compute nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..model import End, Fabric
from ..tiers import LEAF, Neighbours, find_tiers, switch_neighbours

_MOST_TIERS = 3


@dataclass(frozen=True)
class Roots:
    guids: frozenset[str]
    doubt: str | None = None
    """Why these may not be the fabric's roots."""


def choose_roots(fabric: Fabric, known: frozenset[str]) -> Roots:
    """A wrong root costs the whole fabric its fat-tree routing, so known ones are only ever added to."""
    tiers = find_tiers(fabric)
    height = max(tiers.values(), default=0)
    top = frozenset(guid for guid, tier in tiers.items() if tier == height)
    if known and top <= known:
        return Roots(known)
    if height == LEAF and not fabric.gaps:
        # With no spines, there is no tree to route.
        return Roots(known)
    doubt = _doubt(fabric, tiers, top)
    if not doubt and (lost := sorted(known - top)):
        doubt = f"{min(top - known)} is in the top tier, but the root {lost[0]} is not"
    return Roots(known, doubt) if doubt else Roots(top)


def service_ports(fabric: Fabric, roots: Collection[str], known: frozenset[str]) -> frozenset[str]:
    """The ports that are not on a leaf, or are a switch's own. One compute node on a spine ends fat-tree routing."""
    depths = _depths(roots, switch_neighbours(fabric))
    ports = {end: depth for guid, depth in depths.items() for end in _adapters_on(fabric, guid)}
    hosts = Counter(depth for end, depth in ports.items() if fabric.nodes[end.guid].is_host_adapter)
    if not hosts:
        return known
    leaf_depth = max(hosts, key=lambda depth: (hosts[depth], depth))
    guids = {end: fabric.port_guid_of(end) for end in ports}
    found = {
        guids[end] for end, depth in ports.items() if depth != leaf_depth or not fabric.nodes[end.guid].is_host_adapter
    }
    return known.difference(guids.values()) | found


def _doubt(fabric: Fabric, tiers: Mapping[str, int], top: frozenset[str]) -> str | None:
    """Tiers are counted from the hosts, so absent hosts or cables can make a leaf look like a root."""
    if fabric.gaps:
        return f"the discovery is partial: {fabric.gaps[0].rstrip('.')}"
    leaves = {guid for guid, tier in tiers.items() if tier == LEAF}
    hosts = [sum(fabric.nodes[end.guid].is_host_adapter for end in fabric.peers[guid].values()) for guid in leaves]
    if sum(map(bool, hosts)) < 2 or max(hosts) < 2:
        return "too few hosts are on to tell the leaves from the spines"
    height = max(tiers.values())
    if not LEAF < height <= _MOST_TIERS:
        return f"the fabric is no tree of 2 or {_MOST_TIERS} tiers"

    neighbours = switch_neighbours(fabric)
    for guid, tier in sorted(tiers.items()):
        if tier == height - 1 and not neighbours[guid] & top:
            return f"{fabric.nodes[guid].name} has no cable to the top tier"
        if tier == height and len(_leaves_below(guid, tiers, neighbours)) * 2 <= len(leaves):
            return f"{fabric.nodes[guid].name} seems to be in the top tier, but reaches at most half of the leaves"
    return None


def _leaves_below(guid: str, tiers: Mapping[str, int], neighbours: Neighbours) -> set[str]:
    ring = {guid}
    for tier in reversed(range(LEAF, tiers[guid])):
        ring = {other for each in ring for other in neighbours[each] if tiers[other] == tier}
    return ring


def _depths(roots: Collection[str], neighbours: Neighbours) -> dict[str, int]:
    """As OpenSM ranks the switches."""
    depths: dict[str, int] = {}
    ring, depth = neighbours.keys() & set(roots), 0
    while ring:
        depths.update(dict.fromkeys(ring, depth))
        ring, depth = {other for guid in ring for other in neighbours[guid] if other not in depths}, depth + 1
    return depths


def _adapters_on(fabric: Fabric, switch: str) -> list[End]:
    return [end for end in fabric.peers[switch].values() if not fabric.nodes[end.guid].is_switch]
