"""Compare the fabric with its plan, and account for every cable of either."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.model import ISOLATED, Cable, End, cable
from ..findings import FabricFinding
from ..symptom import Symptom
from .differences import Differences, find_differences
from .identities import settle_identities
from .instruction import CHECK, Instruction, at_port, folded, in_order
from .layout import Layout
from .missing import word_disabled, word_missing
from .miswired import word_identities, word_rewirings
from .port_order import shared_by_most_hosts, word_other_order
from .settings import Settings

EXTRA = Symptom(CHECK, "extra", Verdict.DEGRADED, Action.TICKET)
UNPLANNED = Symptom(CHECK, "unplanned", Verdict.HEALTHY, Action.NONE)
UNCONFIRMED = Symptom(CHECK, "unconfirmed", Verdict.UNKNOWN, Action.NONE)
_FATES = ("matching", "miswired", "missing", "out_of_service", "unknown")
# With more, the plan evidently leaves such cables out.
_MOST_EXTRA_CABLES = 20


@dataclass
class Comparison:
    instructions: list[Instruction] = field(default_factory=list)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    unseen: list[Cable] = field(default_factory=list)
    """Planned cables that a partial discovery does not show."""
    settled: set[End] = field(default_factory=set)
    """The ports about whose cabling the plan has had its say."""


def compare(layout: Layout, settings: Settings) -> Comparison:
    identities = settle_identities(layout)
    found = find_differences(layout)
    fates = _fates_of_the_missing(layout, found.missing, settings)
    extra = _extra(layout, found)
    ours = {end for ends in settings.taken_out for end in ends}
    unseen, disabled = list(fates["unknown"]), [ends for ends in fates["out_of_service"] if ours.isdisjoint(ends)]

    exchanged = {layout.device(end) for ring in identities.exchanged for end in ring}
    for ends in found.matching:
        if exchanged and not exchanged.isdisjoint(map(layout.device, ends)):
            fate = "miswired"
        else:
            fate = "out_of_service" if layout.fabric.link_at[ends[0]].state == ISOLATED else "matching"
        fates[fate].append(ends)
    fates["miswired"] += [cable(move.stays, move.target) for each in found.rewirings for move in each.moves]
    fates["unknown"] += found.unconfirmed

    alike = shared_by_most_hosts(layout, found.rewirings)
    starts = {rewiring.moves[0] for rewiring in alike}
    instructions = [
        *word_identities(layout, identities),
        *word_other_order(layout, alike),
        *word_rewirings(layout, [each for each in found.rewirings if each.moves[0] not in starts]),
        *word_missing(layout, fates["missing"]),
        *word_disabled(layout, disabled),
        *(_word_extra(layout, ends) for ends in extra),
        *_word_unconfirmed(layout, found.unconfirmed),
        *_word_unplanned(layout, [ends for ends in found.unplanned if ends not in extra]),
    ]
    settled = {*layout.expected, *(end for ends in extra for end in ends)}
    return Comparison(instructions, _counts(layout, fates, found.unplanned), unseen, settled)


def _fates_of_the_missing(layout: Layout, missing: list[Cable], settings: Settings) -> dict[str, list[Cable]]:
    turned_off = {*layout.fabric.disabled_ports, *(end for ends in settings.taken_out for end in ends)}
    fates: dict[str, list[Cable]] = {fate: [] for fate in _FATES}
    for ends in missing:
        if turned_off.isdisjoint(ends):
            fates["unknown" if layout.fabric.gaps else "missing"].append(ends)
        else:
            fates["out_of_service"].append(ends)
    return fates


def _counts(layout: Layout, fates: dict[str, list[Cable]], unplanned: list[Cable]) -> dict[str, dict[str, int]]:
    tallies = {fate: Counter(map(layout.joins_switches, cables)) for fate, cables in fates.items()}
    others = Counter(map(layout.joins_switches, unplanned))
    return {
        name: {
            "planned": sum(tally[joins_switches] for tally in tallies.values()),
            **{fate: tally[joins_switches] for fate, tally in tallies.items()},
            "unplanned": others[joins_switches],
        }
        for name, joins_switches in (("host_links", False), ("switch_links", True))
    }


def _extra(layout: Layout, found: Differences) -> list[Cable]:
    """Cables between two switches whose cables to other switches the plan does list."""
    in_the_way = {rewiring.in_the_way for rewiring in found.rewirings}
    candidates = [ends for ends in found.unplanned if layout.joins_switches(ends) and ends not in in_the_way]
    if not candidates:
        return []
    covered = {near.guid for near, far in layout.expected.items() if layout.is_switch(far)}
    extra = [ends for ends in candidates if covered.issuperset(end.guid for end in ends)]
    return extra if len(extra) <= _MOST_EXTRA_CABLES else []


def _word_extra(layout: Layout, ends: Cable) -> Instruction:
    one, other = map(layout.port_and_position, ends)
    message = f"Remove the cable between {one} and {other}, or add it to the plan."
    return at_port(layout, ends[0], EXTRA.at(layout.port(ends[0]), message), [ends])


def _word_unconfirmed(layout: Layout, cables: list[Cable]) -> Iterator[Instruction]:
    if not cables:
        return
    ports = [next(end for end in ends if end in layout.expected) for ends in cables]
    hosts = folded(layout.device_name(layout.expected[end]) for end in ports)
    message = (
        f"{counted(len(cables), 'planned cable')} of {hosts} cannot be confirmed: the adapter at the end has a "
        "factory's description, or goes by another name or GUID. Start rdma-ndd there, or set `host_ports`."
    )
    evidence = (
        f"{layout.port(end)} should lead to {layout.port(layout.expected[end])}, "
        f"and leads to {layout.nodes[layout.actual[end].guid].description}"
        for end in ports
    )
    yield Instruction(FabricFinding(UNCONFIRMED.at(hosts, message, evidence)))


def _word_unplanned(layout: Layout, cables: list[Cable]) -> Iterator[Instruction]:
    if not cables:
        return
    to_hosts = [layout.switch_first(ends)[1] for ends in cables if not layout.joins_switches(ends)]
    named = [end for end in to_hosts if not layout.is_nameless(end.guid)]
    parts = [
        (len(cables) - len(to_hosts), "between switches"),
        (len(named), f"to {folded(map(layout.device_name, named))}"),
        (len(to_hosts) - len(named), "to adapters without a name"),
    ]
    kinds = "; ".join(f"{count:,} {kind}" for count, kind in parts if count)
    message = f"The plan does not mention {counted(len(cables), 'cable')}: {kinds}."
    yield Instruction(FabricFinding(UNPLANNED.at("plan", message, in_order(layout, cables))))
