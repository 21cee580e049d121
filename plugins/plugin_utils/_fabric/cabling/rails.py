"""What the hosts' likeness tells without a plan: an adapter on the wrong rail, and one that has no link."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.names import natural_key
from ....module_utils._fabric.model import End, cable
from ..findings import FabricFinding
from ..symptom import Symptom
from .directory import family
from .instruction import CHECK, Instruction, at_device, at_port, folded, listed, twin_note
from .layout import Layout
from .missing import ABSENT_SWITCH, MISSING
from .settings import Settings

WRONG_RAIL = Symptom(CHECK, "wrong rail", Verdict.DEGRADED, Action.TICKET)
ABSENT_RAIL = Symptom(CHECK, "absent rail", Verdict.UNKNOWN, Action.NONE)
# Of all adapters, the share that must be with their like for the fabric to count as rail-optimised.
_ON_THEIR_RAIL = 2 / 3

Devices = frozenset[str]


class Rails:
    def __init__(self, layout: Layout, settings: Settings, settled: set[End]) -> None:
        self._layout, self._settings, self._settled = layout, settings, settled
        self._adapters: dict[str, dict[str, End]] = defaultdict(dict)
        """By host and device. Where the inventory gives a host's rails, only those."""
        linked = [
            (layout.nodes[end.guid], end)
            for end, far in layout.actual.items()
            if not layout.is_switch(end) and layout.is_switch(far)
        ]
        self._with_rails = {node.host for node, _ in linked if node.rail is not None}
        for node, end in linked:
            is_compute = node.rail is not None or node.host not in self._with_rails
            if node.host and node.device and is_compute and not layout.is_nameless(node.guid):
                self._adapters[node.host][node.device] = end

    def misplaced(self) -> Iterator[Instruction]:
        carried = self._carried()
        for host, own in self._adapters.items():
            rails = {device: carried.get((self._leaf(end), self._complements[host])) for device, end in own.items()}
            wrong = {
                device: rail
                for device, rail in sorted(rails.items(), key=lambda item: natural_key(item[0]))
                if rail and rail != device and own[device] not in self._settled
            }
            if wrong:
                yield self._word_misplaced(host, wrong)

    def unlinked(self) -> Iterator[Instruction]:
        """Hosts that share their leaves and lack the same adapter have lost a leaf."""
        planned = {self._layout.device(end) for end in self._settled}
        absent = self._absent_rails(self._adapters.keys() - planned)
        if absent:
            yield _word_absent_rails(absent)
        lacking = defaultdict(list)
        for host in sorted(self._adapters.keys() - planned):
            own = self._adapters[host]
            for device in sorted(self._complements[host] - own.keys() - absent):
                lacking[device, frozenset(map(self._leaf, own.values()))].append(host)
        by_host: dict[str, dict[str, str | None]] = defaultdict(dict)
        for (device, leaves), hosts in lacking.items():
            leaf = self._usual_leaf(device, leaves)
            if leaf is None and len(hosts) > 1:
                yield self._word_lost_leaf(device, hosts)
            elif self._excused_leaves.isdisjoint([leaf] if leaf else leaves):
                for host in hosts:
                    by_host[host][device] = leaf
        yield from (self._word_unlinked(host, leaves) for host, leaves in by_host.items())

    def _absent_rails(self, hosts: set[str]) -> set[str]:
        """The devices that several of these hosts should have, and none of their kind has."""
        wanted = Counter(device for host in hosts & self._with_rails for device in self._complements[host])
        seen = {device for host, own in self._adapters.items() if host in self._with_rails for device in own}
        return {device for device, count in wanted.items() if count > 1} - seen

    @cached_property
    def _complements(self) -> dict[str, Devices]:
        """The devices that each host should have: the inventory's, or its like's commonest set that holds its own."""
        kin = {host: "" if host in self._with_rails else family(host) for host in self._adapters}
        counts: dict[str, Counter[Devices]] = defaultdict(Counter)
        for host, own in self._adapters.items():
            counts[kin[host]][frozenset(own)] += 1

        def complement(host: str) -> Devices:
            own, known = frozenset(self._adapters[host]), counts[kin[host]]
            if host in self._with_rails and (rails := self._settings.inventory_host(host).rails):
                return own.union(rails)
            wider = (devices for devices in known if devices == own or (devices > own and known[devices] > 1))
            return max(wider, key=lambda devices: (known[devices], len(devices)))

        return {host: complement(host) for host in self._adapters}

    def _carried(self) -> dict[tuple[str, Devices], str]:
        """The device that most hosts of one kind have on a leaf. Nothing, unless the fabric is rail-optimised."""
        counts: dict[tuple[str, Devices], Counter[str]] = defaultdict(Counter)
        for host, own in self._adapters.items():
            for device, end in own.items() if len(own) > 1 else ():
                counts[self._leaf(end), self._complements[host]][device] += 1
        carried = {
            key: device
            for key, devices in counts.items()
            for device, count in devices.items()
            if count > 1 and 2 * count > devices.total()
        }
        on_their_rail = sum(counts[key][device] for key, device in carried.items())
        return carried if on_their_rail >= _ON_THEIR_RAIL * sum(own.total() for own in counts.values()) else {}

    def _usual_leaf(self, device: str, leaves: frozenset[str]) -> str | None:
        """Where the hosts on these leaves have that device."""
        neighbours = {host for leaf in leaves for host in self._hosts_on[leaf]}
        seen = Counter(self._leaf(end) for host in sorted(neighbours) if (end := self._adapters[host].get(device)))
        return seen.most_common(1)[0][0] if seen else None

    @cached_property
    def _hosts_on(self) -> dict[str, set[str]]:
        hosts = defaultdict(set)
        for host, own in self._adapters.items():
            for end in own.values():
                hosts[self._leaf(end)].add(host)
        return hosts

    @cached_property
    def _excused_leaves(self) -> set[str]:
        """There, an adapter that seems absent may have a factory's description, or have been taken out."""
        layout = self._layout
        nameless = [end for end in layout.actual if layout.is_nameless(end.guid)]
        leaves = {self._leaf(end) for end in nameless if layout.nodes[end.guid].is_host_adapter}
        for ends in self._settings.taken_out:
            if any(layout.is_absent(end.guid) for end in ends):
                leaves.update(end.guid for end in ends)
        return leaves

    def _leaf(self, adapter: End) -> str:
        return self._layout.actual[adapter].guid

    def _word_misplaced(self, host: str, wrong: dict[str, str]) -> Instruction:
        layout, own = self._layout, self._adapters[host]
        first, ports = own[next(iter(wrong))], {device: layout.actual[own[device]] for device in wrong}
        facts = [f"{device} is on {layout.port(ports[device])}, a leaf of {rail}" for device, rail in wrong.items()]
        where = layout.device_and_position(first)
        if set(wrong) == set(wrong.values()):
            steps = listed([f"from {device} to {rail}" for device, rail in wrong.items()])
            message = f"At {where}, " + (
                f"swap the cables of {listed(list(wrong))}" if len(wrong) == 2 else f"move the cables {steps}"
            )
            message += ": each is on another's rail."
        else:
            steps = listed([self._way_to_its_rail(host, device) for device in wrong])
            message = f"{where} is on the wrong rail. Move {steps}.{twin_note(layout, list(ports.values()))}"
        cables = [cable(own[device], port) for device, port in ports.items()]
        return at_port(layout, first, WRONG_RAIL.at(host, message, facts), cables)

    def _way_to_its_rail(self, host: str, device: str) -> str:
        own = self._adapters[host]
        leaf = self._usual_leaf(device, frozenset(self._leaf(end) for other, end in own.items() if other != device))
        port = self._layout.actual[own[device]]
        target = self._layout.device_and_position(End(leaf, 0)) if leaf and leaf != port.guid else f"a leaf of {device}"
        return f"the cable of {device} from {self._layout.port_and_position(port)} to {target}"

    def _word_unlinked(self, host: str, leaves: dict[str, str | None]) -> Instruction:
        layout, devices = self._layout, sorted(leaves, key=natural_key)
        end = next(iter(self._adapters[host].values()))
        guids = sorted({leaf for leaf in leaves.values() if leaf})
        known = sorted({layout.device_and_position(End(guid, 0)) for guid in guids}, key=natural_key)
        remedy = f"plug in or reseat its cable{'s' * (len(devices) > 1)}{f' to {listed(known)}' if known else ''}."
        disabled = [layout.port(port) for guid in guids for port in layout.disabled_on(guid)]
        if disabled:
            remedy = f"it may lead to a disabled port: {listed(disabled)}. If not, {remedy}"
        message = f"{layout.device_and_position(end)} has no link on {listed(devices)}. {remedy[0].upper()}{remedy[1:]}"
        finding = MISSING.faulty_if(host in self._with_rails).at(host, message)
        return at_device(layout, end, FabricFinding(finding, hosts=[host]))

    def _word_lost_leaf(self, device: str, hosts: list[str]) -> Instruction:
        message = (
            f"{folded(hosts)} share their leaves, and none has a link on {device}. "
            "Check the power of their leaf for that rail."
        )
        verdict = Verdict.DEGRADED if self._with_rails.isdisjoint(hosts) else Verdict.FAULTY
        finding = ABSENT_SWITCH._replace(verdict=verdict).at(folded(hosts), message)
        end = next(iter(self._adapters[hosts[0]].values()))
        return at_device(self._layout, end, FabricFinding(finding, hosts=sorted(hosts)))


def _word_absent_rails(devices: set[str]) -> Instruction:
    names = sorted(devices, key=natural_key)
    message = (
        f"No host has a link on {listed(names)} in this fabric. If those adapters belong to another fabric, "
        "give a plan of this one. Otherwise check the power of their leaves."
    )
    return Instruction(FabricFinding(ABSENT_RAIL.at(", ".join(names), message)))
