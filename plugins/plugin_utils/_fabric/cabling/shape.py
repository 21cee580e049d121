"""What the cabling tells without a plan: islands, cables that no tree has, and nameless hosts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.model import End
from ....module_utils._fabric.tiers import LEAF, find_islands
from ..findings import FabricFinding
from ..symptom import Symptom
from .comparison import UNCONFIRMED
from .instruction import CHECK, Instruction, at_device, at_port, folded
from .layout import Layout

ISLAND = Symptom(CHECK, "island", Verdict.FAULTY, Action.TICKET)
LOOP = Symptom(CHECK, "loop", Verdict.DEGRADED, Action.TICKET)
LEAF_TO_LEAF = Symptom(CHECK, "leaf to leaf", Verdict.DEGRADED, Action.TICKET)


def check_islands(layout: Layout, settled: set[End]) -> Iterator[Instruction]:
    """An adapter without any link is no island, and nor is a switch that the plan reports as absent."""
    planned = {layout.device(end) for end in settled}
    for island in find_islands(layout.fabric)[1:]:
        ends = [End(guid, 0) for guid in sorted(island)]
        switches = [end for end in ends if layout.is_switch(end)]
        if len(island) == 1 and (not switches or ends[0].guid in planned):
            continue
        hosts = layout.fabric.hosts_on(ends)
        names = folded(map(layout.device_name, switches or ends))
        message = f"No cable joins {names} to the rest of the fabric. Check the power and the uplinks there."
        message += f" This cuts off {folded(hosts)}." if hosts else ""
        found = FabricFinding(ISLAND.at(names, message), switches=[end.guid for end in switches], hosts=hosts)
        yield at_device(layout, (switches or ends)[0], found)


def check_names(layout: Layout, settled: set[End]) -> Iterator[Instruction]:
    """Rails and missing adapters show only by the adapters' names. A few without one are usual."""
    adapters = [end for end in layout.actual if layout.nodes[end.guid].is_host_adapter]
    nameless = [end for end in adapters if layout.is_nameless(end.guid) and layout.actual[end] not in settled]
    if 2 * len(nameless) > len(adapters):
        message = (
            f"{len(nameless):,} of {counted(len(adapters), 'adapter')} do not say whose they are, "
            "so their rails and their hosts' links cannot be checked. Start rdma-ndd on the hosts."
        )
        yield Instruction(FabricFinding(UNCONFIRMED.at("adapters", message)))


def check_odd_cables(layout: Layout, tiers: Mapping[str, int], settled: set[End]) -> Iterator[Instruction]:
    """Leaves that have no spine are cabled to each other on purpose."""
    under_a_spine = {
        guid
        for guid, tier in tiers.items()
        if tier == LEAF and any(tiers.get(far.guid, 0) > LEAF for far in layout.fabric.peers[guid].values())
    }
    sideways = defaultdict(list)
    for one, other in (link.ends for link in layout.fabric.links if settled.isdisjoint(link.ends)):
        if one.guid == other.guid:
            message = (
                f"Remove the cable that joins {layout.port(one)} to {layout.port_and_position(other)}: it is a loop."
            )
            yield at_port(layout, one, LOOP.at(layout.port(one), message), [(one, other)])
        elif one.guid in under_a_spine and other.guid in under_a_spine:
            sideways[one.guid, other.guid].append((one, other))
    for cables in sideways.values():
        pairs = "; ".join(" and ".join(map(layout.port_and_position, ends)) for ends in cables)
        message = f"Two leaves are cabled to each other: {pairs}. In a fat tree, that cable goes to a spine."
        yield at_port(layout, cables[0][0], LEAF_TO_LEAF.at(layout.port(cables[0][0]), message), cables)
