"""Fill one round with flows, a way at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from .network import Flow, Path, Way, opposite
from .routes import Routes

_STRIDE = 37
_TAKEN = -(10**9)
_SHARED = -10
# With cables out, hundreds of ways may lie behind one link. More flows than this would load those too little to count.
_MOST_FLOWS_ON_A_WAY = 8


class Round:
    """An adapter sends one flow and receives one. Of the paths that are free, the one whose ways are `worth` most wins.

    Among equals, another wins in each round, so that a way meets other company.
    """

    def __init__(self, routes: Routes, worth: Sequence[int], number: int) -> None:
        self.load: Counter[Way] = Counter()
        self._routes = routes
        self._network = routes.network
        self._worth = list(worth)
        self._number = number
        self._paths: list[Path] = []
        self._may_share = False
        self._free = {
            leaf: sorted(_rotated(senders, number), key=lambda sender: -worth[sender])
            for leaf, senders in routes.senders.items()
        }

    @property
    def flows(self) -> list[Flow]:
        gbps = self._network.gbps
        return [Flow(path, min(gbps[way] / self.load[way] for way in path)) for path in self._paths]

    def allow_sharing(self, may_share: bool) -> None:
        """Of the links between switches. Adapters are never shared."""
        self._may_share = may_share
        self._reprice(self.load)

    def add(self, path: Path) -> None:
        self._paths.append(path)
        self._free[self._network.target(path[0])].remove(path[0])
        self.load.update(path)
        self._reprice(path)

    def best_path(self, way: Way) -> Path | None:
        """For a flow that takes this way. None if there is no room for one."""
        if places := self._routes.through[way]:
            return self._best_of(self._routes.at(_rotated(places, self._number)), self._free)
        leaf = self._network.target(way)
        if way not in self._free.get(leaf, ()):
            return None
        # A neighbour on its own leaf leaves the uplinks to others.
        nearby = ((opposite(neighbour),) for neighbour in self._routes.senders[leaf])
        further = self._routes.at(
            place for uplink in self._routes.exits(leaf) for place in self._routes.through[uplink]
        )
        return self._best_of(nearby, {leaf: [way]}) or self._best_of(further, {leaf: [way]})

    def _reprice(self, ways: Iterable[Way]) -> None:
        for way in ways:
            has_room = self._may_share and self.load[way] < _MOST_FLOWS_ON_A_WAY and way not in self._network.host_ways
            self._worth[way] = _SHARED if has_room else _TAKEN

    def _best_of(self, routes: Iterable[Sequence[Way]], senders: dict[str, list[Way]]) -> Path | None:
        worth, starts = self._worth.__getitem__, self._network.starts
        best, most = None, _TAKEN // 2
        for route in routes:
            if worth(route[-1]) == _TAKEN:
                continue
            for sender in senders.get(starts[route[0]].guid, ()):
                if sender != opposite(route[-1]):
                    total = worth(sender) + sum(map(worth, route))
                    if total > most:
                        best, most = (sender, *route), total
                    break
        return best


def _rotated(items: Sequence[int], number: int) -> Iterator[int]:
    cut = number * _STRIDE % len(items)
    return chain(items[cut:], items[:cut])
