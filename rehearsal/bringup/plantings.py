"""Draw the servers and the cables that get the faults."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lab.errors import LabError
from lab.fabric.wiring import Cable, Port, Wiring
from rehearsal.bringup import faults
from rehearsal.bringup.faults import Kind, Moment

_SHARE_OF_HOST_LINKS = 1 / 3
_LINKS_FOR_EACH_WORN_ONE = 50


@dataclass(frozen=True)
class Planting:
    kind: Kind
    host: str = ""
    cables: tuple[Cable, ...] = ()

    @property
    def ports(self) -> list[Port]:
        return [lower for lower, _upper in self.cables]

    @property
    def subjects(self) -> list[str]:
        """Either end stands for its cable."""
        return [self.host] if self.host else [str(end) for cable in self.cables for end in cable]

    def __str__(self) -> str:
        return f"{self.kind.name} in {self.host or ' and '.join(map(str, self.ports))}"


def draw(wiring: Wiring, bad_servers: int, bad_links: int, seed: int) -> list[Planting]:
    lots = random.Random(seed)
    return [*_in_servers(wiring, bad_servers, lots), *_in_links(wiring, bad_links, lots)]


def at(moment: Moment, plantings: Sequence[Planting]) -> list[Planting]:
    return [each for each in plantings if each.kind.moment is moment]


def _in_servers(wiring: Wiring, count: int, lots: random.Random) -> list[Planting]:
    kinds = [*itertools.islice(itertools.cycle(_moments_in_turn(faults.OF_SERVERS)), count), *faults.DECOYS_OF_SERVERS]
    if 2 * len(kinds) > len(wiring.hosts) + 2 * len(faults.DECOYS_OF_SERVERS) or len(kinds) > len(wiring.hosts):
        raise LabError(f"{len(wiring.hosts)} servers are too few for {count} bad ones: most must be sound.")
    return [Planting(kind, host) for kind, host in zip(kinds, _racks_in_turn(wiring, lots), strict=False)]


def _moments_in_turn(kinds: Sequence[Kind]) -> list[Kind]:
    """So that a few faults already give every stage one."""
    by_moment = [[kind for kind in kinds if kind.moment is moment] for moment in Moment]
    return [kind for turn in itertools.zip_longest(*by_moment) for kind in turn if kind]


def _racks_in_turn(wiring: Wiring, lots: random.Random) -> list[str]:
    """Faults that share a rack would be one incident, which repair leaves to a person."""
    racks: dict[str, list[str]] = {}
    for host in lots.sample(wiring.hosts, len(wiring.hosts)):
        racks.setdefault(wiring.nodes[f"{host} {wiring.adapters[0]}"].rack, []).append(host)
    return [host for turn in itertools.zip_longest(*racks.values()) for host in turn if host]


def _in_links(wiring: Wiring, count: int, lots: random.Random) -> Iterator[Planting]:
    """`count` is of faults. A swap takes two cables."""
    free = _FreeCables(wiring, lots)
    worn = -(-count // _LINKS_FOR_EACH_WORN_ONE)
    for kind in itertools.islice(itertools.cycle(faults.OF_LINKS), count - worn):
        if kind.name in ("wrong-rail", "swapped-cables"):
            yield Planting(kind, cables=free.take(2, of_a_host=kind.name == "wrong-rail"))
        else:
            yield Planting(kind, cables=free.take(1, of_a_host=lots.random() < _SHARE_OF_HOST_LINKS))
    for kind in (*[faults.WORN_CABLE] * worn, faults.CONGESTION):
        yield Planting(kind, cables=free.take(1, of_a_host=False))


class _FreeCables:
    """No host or switch is the lower end of two faults: the collection would rightly make one finding of some."""

    def __init__(self, wiring: Wiring, lots: random.Random) -> None:
        self._hosts = set(wiring.hosts)
        self._by_device: dict[str, list[Cable]] = {}
        for cable in lots.sample(wiring.cables, len(wiring.cables)):
            if wiring.manager not in cable:
                node = wiring.nodes[cable[0].node]
                self._by_device.setdefault(node.host or node.name, []).append(cable)

    def take(self, count: int, *, of_a_host: bool) -> tuple[Cable, ...]:
        device = next((name for name in self._by_device if (name in self._hosts) == of_a_host), None)
        if device is None:
            raise LabError("The fabric is too small for that many bad links.")
        # A swap of two cables between the same two switches would be no fault.
        by_far_end = {upper.node: (lower, upper) for lower, upper in self._by_device.pop(device)}
        return tuple(by_far_end.values())[:count]
