"""The links between switches that carry traffic, against those that should, as the planner takes them away."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import combinations
from statistics import median_high
from typing import NamedTuple

from ....module_utils._fabric.model import Cable, Fabric
from ....module_utils._fabric.tiers import LEAF, find_tiers
from .paths import Reach, readings

UP, LEVEL, DOWN = 1, 0, -1
_Links = dict[str, Counter[str]]


class Share(NamedTuple):
    has: int
    should_have: int


class Network:
    def __init__(self, wiring: Fabric, working: Iterable[Cable]) -> None:
        self._tiers = find_tiers(wiring)
        self._should_have = _count(wiring, (link.ends for link in wiring.links))
        self._has = _count(wiring, working)
        with_hosts = {
            end.guid
            for node in wiring.nodes.values()
            if node.is_host_adapter
            for end in wiring.peers[node.guid].values()
        }
        self._readings = readings(self._tiers, self._should_have, self._has, with_hosts)

        by_tier = defaultdict(list)
        for guid, tier in self._tiers.items():
            by_tier[tier].append(self._share(guid, self._towards(guid, UP)).should_have)
        self._usual_uplinks = {tier: median_high(counts) for tier, counts in by_tier.items()}

    def tier(self, guid: str) -> int:
        """Zero for a switch that no host has ever reached."""
        return self._tiers.get(guid, 0)

    def remove(self, ends: Cable) -> None:
        self._add(ends, -1)

    @contextmanager
    def without(self, ends: Cable) -> Iterator[None]:
        self._add(ends, -1)
        try:
            yield
        finally:
            self._add(ends, 1)

    def uplinks(self, guid: str) -> Share:
        """Cables that were pulled before we first looked show only against the others of its tier."""
        own = self._share(guid, self._towards(guid, UP))
        return Share(own.has, max(own.should_have, self._usual_uplinks[self.tier(guid)]))

    def downlinks(self, guid: str) -> Share:
        return self._share(guid, self._towards(guid, DOWN))

    def beside(self, guid: str) -> list[str]:
        """The switches of its own tier to which it is cabled. A fat tree has none."""
        return self._towards(guid, LEVEL)

    def leaves_like_cores(self, guid: str) -> list[str]:
        """Those below it that join leaves with no spine in common, as only a core does."""
        return [other for other in self._towards(guid, DOWN) if other in self._joining_pods]

    def between(self, one: str, other: str) -> Share:
        return self._share(one, [other])

    def are_connected(self, one: str, other: str) -> bool:
        """Searching from both ends finds a detour without walking the whole fabric."""
        found, ring, far_ring = {one, other}, {one}, {other}
        while ring:
            beyond = {peer for guid in ring for peer, count in self._has[guid].items() if count}
            if not beyond.isdisjoint(far_ring):
                return True
            ring, far_ring = sorted((beyond - found, far_ring), key=len)
            found |= beyond
        return one == other

    def reach(self) -> list[Reach]:
        return [paths.reach() for paths in self._readings]

    def is_kept_around(self, before: list[Reach], ends: Cable) -> bool:
        """Whether no pair is lost with this link, if none was before it. It looks only near the link."""
        switches = [end.guid for end in ends]
        return all(paths.is_kept_around(reach, switches) for paths, reach in zip(self._readings, before, strict=True))

    def pairs_lost_since(self, before: list[Reach]) -> list[tuple[str, str]]:
        lost = (paths.pairs_lost(reach) for paths, reach in zip(self._readings, before, strict=True))
        return next(filter(None, lost), [])

    @cached_property
    def _joining_pods(self) -> set[str]:
        spines_of = {guid: frozenset(self._towards(guid, UP)) for guid, tier in self._tiers.items() if tier == LEAF}
        kinds = set(spines_of.values())

        def joins_pods(spines: frozenset[str]) -> bool:
            nearby = [others for others in kinds if others & spines]
            return any(one.isdisjoint(other) for one, other in combinations(nearby, 2))

        joining = set(filter(joins_pods, kinds))
        return {guid for guid, spines in spines_of.items() if spines in joining}

    def _towards(self, guid: str, direction: int) -> list[str]:
        return [other for other in self._should_have[guid] if self.tier(other) == self.tier(guid) + direction]

    def _share(self, guid: str, others: list[str]) -> Share:
        return Share(*(sum(links[guid][other] for other in others) for links in (self._has, self._should_have)))

    def _add(self, ends: Cable, number: int) -> None:
        one, other = (end.guid for end in ends)
        self._has[one][other] += number
        self._has[other][one] += number
        for paths in self._readings:
            paths.update((one, other))


def _count(wiring: Fabric, cables: Iterable[Cable]) -> _Links:
    links: _Links = {node.guid: Counter() for node in wiring.switches}
    for one, other in cables:
        if one.guid in links and other.guid in links:
            links[one.guid][other.guid] += 1
            links[other.guid][one.guid] += 1
    return links
