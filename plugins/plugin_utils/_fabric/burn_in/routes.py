"""Walk the forwarding tables from every leaf to every adapter."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence

from ....module_utils._fabric.forwarding import NO_PORT, ForwardingTables
from .network import Network, Path, Way, opposite


class Routes:
    """A route starts at a leaf, since all of a leaf's adapters share it. Only `participants` send or receive.

    Without tables, the routes that stay within a leaf are all that is known.
    """

    def __init__(self, network: Network, tables: ForwardingTables | None, participants: Collection[Way]) -> None:
        self.network = network
        self.senders = network.by_leaf(participants)
        self.through = [array("I") for _ in network.ways]
        """For each way that leaves a switch, the places of the participants' routes that take it. See `at`."""
        # There are as many routes as leaves times adapters, so they lie end to end, each after its length.
        self._packed = array("I")
        self.broken: list[tuple[str, Way]] = []
        """Each leaf and adapter between which the tables lead nowhere, or in a circle."""
        self._tables = tables.ports if tables else {}
        self._exits: dict[str, dict[int, tuple[Way, str]]] = {node.guid: {} for node in network.fabric.switches}
        for way, start in enumerate(network.starts):
            if way not in network.host_ways:
                self._exits[start.guid][start.port] = way, network.target(way)

        leaves, taking_part = network.by_leaf(network.adapters), set(participants)
        self.routable: set[Way] = set(network.host_ways)
        """The ways that traffic between GPU nodes can take, whether those take part or not."""
        for adapter in network.adapters:
            for leaf, route in self._routes_to(adapter, leaves if tables else [network.target(adapter)]):
                if adapter in taking_part and self.senders.get(leaf, [adapter]) != [adapter]:
                    self._keep(route)
                else:
                    self.routable.update(route)
        self.routable.update(way for way in network.ways if self.through[way])

    def exits(self, switch: str) -> list[Way]:
        """Its ways to other switches."""
        return [way for way, _ in self._exits[switch].values()]

    def at(self, places: Iterable[int]) -> Iterator[Sequence[Way]]:
        packed = self._packed
        return (packed[place : place + packed[place - 1]] for place in places)

    def _keep(self, route: Path) -> None:
        self._packed.append(len(route))
        place = len(self._packed)
        self._packed.extend(route)
        for way in route:
            self.through[way].append(place)

    def _routes_to(self, adapter: Way, leaves: Collection[str]) -> list[tuple[str, Path]]:
        lid = self.network.fabric.lid_of(self.network.starts[adapter]) or 0
        known: dict[str, Path] = {self.network.target(adapter): (opposite(adapter),)}

        def onward(switch: str) -> Path:
            if switch not in known:
                # A walk that comes back here has found a circle.
                known[switch] = ()
                table = self._tables.get(switch, b"")
                step = self._exits[switch].get(table[lid] if lid < len(table) else NO_PORT)
                if step and (rest := onward(step[1])):
                    known[switch] = (step[0], *rest)
            return known[switch]

        routes = [(leaf, onward(leaf)) for leaf in leaves]
        self.broken += [(leaf, adapter) for leaf, route in routes if not route]
        return [(leaf, route) for leaf, route in routes if route]
