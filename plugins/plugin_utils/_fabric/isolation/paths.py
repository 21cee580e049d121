"""Which leaves reach each other by going up and then down. Fat-tree routing takes no other path.

A higher switch with a host on it, such as the manager's, counts as one of them: a leaf reaches a spine of its own pod
by their cable or not at all.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ....module_utils._fabric.tiers import LEAF

Links = Mapping[str, Mapping[str, int]]
"""For each switch, how many links it has to each other switch."""
Reach = dict[str, list[int]]
"""For each leaf, and each tier at which a path may turn down, the leaves that it reaches: one bit for each."""
_CORE = LEAF + 2


class Paths:
    """Over the `working` links. Whoever changes those calls `update`."""

    def __init__(self, tiers: Mapping[str, int], cabled: Links, working: Links, with_hosts: Collection[str]) -> None:
        self._tiers = tiers
        self._working = working
        self._turns = range(LEAF + 1, max(tiers.values(), default=0) + 1)
        bottom_up = sorted(tiers, key=tiers.__getitem__)
        self._leaves = [guid for guid in bottom_up if tiers[guid] == LEAF or guid in with_hosts]
        self._bits = {leaf: 1 << place for place, leaf in enumerate(self._leaves)}
        self._above = {guid: [up for up in cabled[guid] if tiers[up] == tier + 1] for guid, tier in tiers.items()}
        self._under = {guid: [low for low in cabled[guid] if tiers[low] == tier - 1] for guid, tier in tiers.items()}
        self._leaves_below: dict[str, int] = {}
        self._gather(bottom_up)

    def update(self, switches: Collection[str]) -> None:
        """After a link between these two has gone or come back."""
        self._gather(self._onward(self._bottom_up(switches)[1:], self._above))

    def reach(self) -> Reach:
        return self._reach_of(self._leaves)

    def is_kept_around(self, before: Reach, switches: Collection[str]) -> bool:
        """If so, their link's loss has cost no pair: each path over it has an end under it, or ends above it."""
        ordered = self._bottom_up(switches)
        near = [*self._onward(ordered[:1], self._under), *self._onward(ordered[1:], self._above)]
        reach = self._reach_of([guid for guid in near if guid in self._bits])
        return all(now == before[leaf] for leaf, now in reach.items())

    def pairs_lost(self, before: Reach) -> list[tuple[str, str]]:
        """The leaves that no longer meet, or only higher up.

        A leaf that has never shown a host can pass for a switch of a higher tier, and a way through it for a path.
        Such a way turns higher than a true one, so it cannot make up for the loss of one.
        """
        pairs = []
        for place, (leaf, now) in enumerate(self.reach().items()):
            lost = 0
            for earlier, later in zip(before[leaf], now, strict=True):
                lost |= earlier & ~later
            pairs += [(leaf, self._leaves[bit]) for bit in range(place, lost.bit_length()) if lost >> bit & 1]
        return pairs

    def _gather(self, bottom_up: Iterable[str]) -> None:
        for guid in bottom_up:
            leaves, links = self._bits.get(guid, 0), self._working[guid]
            for other in self._under[guid]:
                if links[other]:
                    leaves |= self._leaves_below[other]
            self._leaves_below[guid] = leaves

    def _reach_of(self, leaves: Collection[str]) -> Reach:
        top_down = self._onward(leaves, self._above)[::-1]
        reach: Reach = {leaf: [] for leaf in leaves}
        for turn in self._turns:
            reached = {guid: self._leaves_below[guid] for guid in top_down}
            for guid in top_down:
                if self._tiers[guid] < turn:
                    for other in filter(self._working[guid].get, self._above[guid]):
                        reached[guid] |= reached[other]
            for leaf in leaves:
                reach[leaf].append(reached[leaf])
        return reach

    def _onward(self, starts: Iterable[str], steps: Mapping[str, list[str]]) -> list[str]:
        """These switches and all to which the steps lead from them, bottom up."""
        ring = set(starts)
        found = set(ring)
        while ring := {other for guid in ring for other in steps[guid]}:
            found |= ring
        return self._bottom_up(found)

    def _bottom_up(self, switches: Iterable[str]) -> list[str]:
        return sorted(filter(self._tiers.__contains__, switches), key=self._tiers.__getitem__)


def readings(tiers: Mapping[str, int], cabled: Links, working: Links, with_hosts: Collection[str]) -> list[Paths]:
    """A core whose spines all have a leaf in common may be one more leaf, without hosts. It is judged as both."""

    def may_be_a_leaf(guid: str) -> bool:
        spines = cabled[guid].keys()
        leaves = {other for spine in spines for other in cabled[spine] if tiers[other] == LEAF}
        return any(spines <= cabled[leaf].keys() for leaf in leaves)

    doubtful = {guid: LEAF for guid, tier in tiers.items() if tier == _CORE and may_be_a_leaf(guid)}
    possible = [tiers, {**tiers, **doubtful}] if doubtful else [tiers]
    return [Paths(reading, cabled, working, with_hosts) for reading in possible]
