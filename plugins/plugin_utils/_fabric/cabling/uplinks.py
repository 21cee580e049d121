"""Find the switches that have fewer uplinks than their like, without a plan."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import median_high

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.names import natural_key
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import faceplate
from ....module_utils._fabric.model import Cable, End
from ..findings import FabricFinding
from ..symptom import Symptom
from .directory import family
from .instruction import CHECK, Instruction, at_device, folded, listed
from .layout import Layout

UNEVEN_UPLINKS = Symptom(CHECK, "uneven uplinks", Verdict.DEGRADED, Action.TICKET)


class Uplinks:
    """A switch is held to its siblings, which hang under mostly the same switches, and they to their whole tier."""

    def __init__(self, layout: Layout, tiers: Mapping[str, int], taken_out: Iterable[Cable]) -> None:
        self._layout, self._tiers = layout, tiers
        self._ports: dict[str, dict[int, str]] = defaultdict(dict)
        """For each switch, the switch above each port."""
        for ends in (*(link.ends for link in layout.fabric.links), *taken_out):
            for near, far in (ends, ends[::-1]):
                if 0 < tiers.get(near.guid, 0) < tiers.get(far.guid, 0):
                    self._ports[near.guid][near.port] = far.guid
        self._counts = {guid: Counter(ports.values()) for guid, ports in self._ports.items()}
        self._families = {guid: "" if layout.is_nameless(guid) else family(layout.nodes[guid].name) for guid in tiers}
        self._below = defaultdict(list)
        for guid, uppers in self._counts.items():
            for upper in uppers:
                self._below[upper].append(guid)

    def uneven(self, settled: set[End], astray: set[End]) -> Iterator[Instruction]:
        """`astray` are the ports whose cables are reported as leading nowhere upwards."""
        totals: dict[int, Counter[int]] = defaultdict(Counter)
        for guid, ports in self._ports.items():
            totals[self._tiers[guid]][len(ports)] += 1
        reported = Counter(end.guid for end in astray)
        short = defaultdict(list)
        for guid, ports in self._ports.items():
            if not settled.isdisjoint(End(guid, port) for port in ports):
                continue
            siblings, in_tier = self._siblings(guid), totals[self._tiers[guid]]
            usual, usual_total = self._usual(siblings), max(in_tier, key=lambda total: (in_tier[total], total))
            if (usual - self._counts[guid]).total() > reported[guid]:
                yield self._word_one(guid, usual, siblings)
            elif len(ports) + reported[guid] < usual_total and len(siblings) > 1:
                short[self._tiers[guid], len(ports), usual_total].append(guid)
        for (_, own_total, usual_total), guids in short.items():
            yield self._word_all(guids, own_total, usual_total)

    def _siblings(self, guid: str) -> list[str]:
        """Itself among them. A leaf for storage or management is named differently, and may well have few uplinks."""
        own = self._counts[guid]

        def is_sibling(other: str, shared: int) -> bool:
            if self._families[other] == self._families[guid]:
                return 2 * shared >= len(own)
            most = max(len(own), len(self._counts[other]))
            return most - shared <= max(1, most // 3)

        shared = Counter(other for upper in own for other in self._below[upper])
        return [other for other, count in shared.items() if is_sibling(other, count)]

    def _usual(self, siblings: list[str]) -> Counter[str]:
        counts = [self._counts[guid] for guid in siblings]
        fullest = max(counts, key=lambda own: (own.total(), len(own)))
        if all(own.items() == fullest.items() for own in counts):
            return fullest
        uppers = sorted({upper for own in counts for upper in own})
        usual = +Counter({upper: median_high([own.get(upper, 0) for own in counts]) for upper in uppers})
        return usual if usual.total() <= fullest.total() else fullest

    def _idle_ports(self, guid: str, siblings: list[str]) -> list[str]:
        """Those that its siblings use for uplinks."""
        layout = self._layout
        used = Counter(port for other in siblings for port in self._ports[other])
        ends = [End(guid, port) for port, count in sorted(used.items()) if 2 * count >= len(siblings)]
        return [
            faceplate(layout.nodes[guid], end.port) + (" (disabled)" if end in layout.disabled_on(guid) else "")
            for end in ends
            if end.port not in self._ports[guid] and end not in layout.actual
        ]

    def _word_one(self, guid: str, usual: Counter[str], siblings: list[str]) -> Instruction:
        layout, own = self._layout, self._counts[guid]

        def spelt(uplinks: Counter[str]) -> str:
            names = {layout.nodes[upper].name: count for upper, count in uplinks.items()}
            return listed([f"{names[name]} to {name}" for name in sorted(names, key=natural_key)])

        message = f"{layout.device_and_position(End(guid, 0))} has {counted(own.total(), 'uplink')}. "
        message += f"Beside switches like it, it lacks {spelt(usual - own)}"
        message += f", and has an extra {spelt(own - usual)}." if own - usual else "."
        ports = self._idle_ports(guid, siblings)
        message += f" Check its port{'s' * (len(ports) > 1)} {listed(ports)}." if ports else " Check where they lead."
        finding = UNEVEN_UPLINKS.at(layout.nodes[guid].name, message)
        return at_device(layout, End(guid, 0), FabricFinding(finding, switches=[guid]))

    def _word_all(self, guids: list[str], own: int, usual: int) -> Instruction:
        names = folded(self._layout.nodes[guid].name for guid in guids)
        message = (
            f"{names} have {counted(own, 'uplink')} each, and other switches of their tier {usual}. "
            "Unless that is by design, look for a dead switch above them."
        )
        finding = UNEVEN_UPLINKS.at(names, message)
        return at_device(self._layout, End(guids[0], 0), FabricFinding(finding, switches=guids))
