"""The shape of a fabric: which switches are leaves, spines and cores, and which parts cannot reach each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from .model import Cable, Fabric

LEAF = 1
_CORE = 3
Neighbours = Mapping[str, set[str]]
# Of the switches next to either of two, the share that must be next to both for the two to be of one tier.
_ALIKE = 2 / 3
# Missing cables alone can make a switch reach a few more leaves than any below it.
_WIDER = 1.25


def switch_neighbours(fabric: Fabric, absent: Iterable[Cable] = ()) -> dict[str, set[str]]:
    """`absent` are cables that belong to the fabric though it does not show them, such as those taken out."""
    neighbours: dict[str, set[str]] = {node.guid: set() for node in fabric.switches}
    for one, other in (*(link.ends for link in fabric.links), *absent):
        if one.guid in neighbours and other.guid in neighbours and one.guid != other.guid:
            neighbours[one.guid].add(other.guid)
            neighbours[other.guid].add(one.guid)
    return neighbours


def find_tiers(fabric: Fabric, absent: Iterable[Cable] = ()) -> dict[str, int]:
    """By GUID: 1 for a leaf, 2 for a spine, and so on. A switch that no host can reach has none."""
    neighbours = switch_neighbours(fabric, absent)
    leaves = _leaves_with_hosts(fabric, neighbours)
    tiers = _distances(leaves, neighbours)
    # A leaf whose hosts are all off is as far from the other leaves as a core is.
    pods = {frozenset(neighbours[leaf]) for leaf in leaves}
    leaves |= {guid for guid, tier in tiers.items() if tier == _CORE and _is_like_a_leaf(neighbours[guid], pods)}
    tiers = _distances(leaves, _without_shortcuts(leaves, neighbours))
    # What lies beyond the top, such as a whole pod whose hosts are off, leads down again.
    top = _top_tier(tiers, neighbours)
    return {guid: min(tier, max(LEAF, 2 * top - tier)) for guid, tier in tiers.items()}


def find_islands(fabric: Fabric) -> list[set[str]]:
    """The GUIDs of each set of nodes that are cabled together, the largest first. A whole fabric has one."""
    neighbours = {guid: {end.guid for end in peers.values()} for guid, peers in fabric.peers.items()}
    islands: list[set[str]] = []
    placed: set[str] = set()
    for guid in fabric.nodes:
        if guid not in placed:
            islands.append(set(_distances({guid}, neighbours)))
            placed |= islands[-1]
    return sorted(islands, key=len, reverse=True)


def _leaves_with_hosts(fabric: Fabric, neighbours: Neighbours) -> set[str]:
    """A manager or a file server may hang off a spine, which does not make that a leaf."""
    hosts = Counter(
        guid for guid in neighbours for end in fabric.peers[guid].values() if fabric.nodes[end.guid].is_host_adapter
    )

    def is_above_leaves(guid: str) -> bool:
        fuller = sum(hosts[other] > hosts[guid] for other in neighbours[guid])
        with_hosts = sum(hosts[other] > 0 for other in neighbours[guid])
        return fuller > 1 and with_hosts > hosts[guid] and fuller * 2 >= with_hosts

    leaves = {guid for guid in hosts if not is_above_leaves(guid)}
    leaves -= _spines_with_managers(fabric, leaves, hosts, neighbours)
    return leaves - _cores_with_hosts(leaves, hosts, neighbours)


def _spines_with_managers(fabric: Fabric, leaves: set[str], hosts: Counter[str], neighbours: Neighbours) -> set[str]:
    """With few hosts on, their numbers do not tell. But a spine is cabled only to leaves and cores: the odd tiers."""
    ports = {fabric.origin, *(manager.end for manager in fabric.managers)}
    managers = Counter(fabric.link_at[end].far_end(end).guid for end in ports if end in fabric.link_at)
    doubtful = {guid for guid in leaves if managers[guid] == hosts[guid] and len(neighbours[guid]) > 1}
    tiers = _distances(leaves - doubtful, neighbours)
    return {guid for guid in doubtful if all(tiers.get(other, 0) % 2 for other in neighbours[guid])}


def _cores_with_hosts(leaves: set[str], hosts: Mapping[str, int], neighbours: Neighbours) -> set[str]:
    """Or off a core, which unlike a leaf has few hosts, and its cables spread over the spines of several pods."""
    most = max((hosts[guid] for guid in leaves), default=0)
    sparse = {guid for guid in leaves if hosts[guid] * 2 <= most}
    in_pods = defaultdict(set)
    for leaf in leaves - sparse:
        for spine in neighbours[leaf]:
            in_pods[leaf].add(spine)
            in_pods[spine].add(leaf)
    pod_of: dict[str, str] = {}
    for guid in in_pods:
        if guid not in pod_of:
            pod_of.update(dict.fromkeys(_distances({guid}, in_pods), guid))

    def joins_pods(guid: str) -> bool:
        pods = Counter(pod_of[other] for other in neighbours[guid] if other in pod_of)
        return len(pods) > 1 and max(pods.values()) * 2 <= len(neighbours[guid])

    return set(filter(joins_pods, sparse))


def _is_like_a_leaf(own: set[str], pods: Iterable[frozenset[str]]) -> bool:
    """`own` are its neighbours, and `pods` those of the leaves. Leaves that are cabled alike are there once."""
    return any(len(own & spines) > _ALIKE * len(own | spines) for spines in pods if not own.isdisjoint(spines))


def _without_shortcuts(leaves: set[str], neighbours: Neighbours) -> Neighbours:
    """A leaf's cable in a core makes that look like a spine, but one that is cabled mostly to spines."""
    spines = {other for leaf in leaves for other in neighbours[leaf]} - leaves
    odd_ones = {guid for guid in spines if len(neighbours[guid] & spines) * 2 > len(neighbours[guid])}
    cores = {guid for guid in odd_ones if neighbours[guid] & (spines - odd_ones)}
    miswired = {leaf for leaf in leaves if len(neighbours[leaf] & cores) * 2 < len(neighbours[leaf] & spines)}
    return {guid: others - cores if guid in miswired else others for guid, others in neighbours.items()}


def _top_tier(tiers: Mapping[str, int], neighbours: Neighbours) -> int:
    """Above the cores, a tier is one only if it joins leaves that the tier below does not."""
    highest = max(tiers.values(), default=LEAF)
    if highest <= _CORE:
        return highest
    below: dict[str, set[str]] = {}
    widest = dict.fromkeys(range(LEAF, highest + 1), 0)
    for guid, tier in sorted(tiers.items(), key=lambda item: item[1]):
        lower = [below[other] for other in neighbours[guid] if tiers[other] < tier]
        below[guid] = set().union(*lower) or {guid}
        widest[tier] = max(widest[tier], len(below[guid]))
    return next((tier for tier in range(_CORE, highest) if widest[tier + 1] < _WIDER * widest[tier]), highest)


def _distances(start: set[str], neighbours: Neighbours) -> dict[str, int]:
    """1 for `start`, 2 for its neighbours, and so on."""
    distances: dict[str, int] = {}
    ring, distance = start, 1
    while ring:
        distances.update(dict.fromkeys(sorted(ring), distance))
        ring = {other for guid in ring for other in neighbours[guid] if other not in distances}
        distance += 1
    return distances
