"""What a burn-in did not get to test, and why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.wording import counted
from ..findings import FabricFinding
from ..symptom import Symptom
from . import symptoms
from .campaign import Campaign
from .coverage import Evidence
from .network import Network, Way, opposite
from .roster import hosts_by_reason


def not_run(why: str) -> FabricFinding:
    return FabricFinding(symptoms.NOT_RUN.at("fabric", why))


def coverage_findings(campaign: Campaign, evidence: Evidence) -> Iterator[FabricFinding]:
    network, progress = campaign.network, campaign.progress
    uncovered = "carried no load, by the counters."
    if progress.why_no_tables:
        uncovered += f" Flows could not be aimed at them. {progress.why_no_tables}"
    yield from _of_ways(network, symptoms.UNCOVERED, campaign.uncovered(evidence), uncovered)
    unread = "cannot be judged: a counter was not read, was reset, or is stuck at its limit."
    ways = evidence.unread | evidence.errors_unread
    yield from _of_ways(network, symptoms.COUNTERS_UNREAD, ways, " ".join([unread, *evidence.gaps]))
    if progress.why_void:
        message = f"The forwarding tables do not vouch for the flows' paths. {progress.why_void} Run it again."
        yield FabricFinding(symptoms.ROUTES_VOID.at("fabric", message))


def plan_findings(campaign: Campaign, covered: set[Way]) -> Iterator[FabricFinding]:
    network, progress, fabric = campaign.network, campaign.progress, campaign.network.fabric
    unroutable = set(progress.unroutable) - covered
    unused = {way for way in unroutable if opposite(way) in unroutable}
    for symptom, ways, words in (
        (
            symptoms.NOT_PLANNED,
            set(progress.missed) - covered,
            f"would need a host that takes no part, or more than {counted(campaign.settings.max_rounds, 'round')}.",
        ),
        (
            symptoms.UNROUTABLE,
            unused,
            "cannot be loaded: no route between GPU nodes uses the cable at all. Check the routing engine.",
        ),
        (
            symptoms.ONE_WAY,
            unroutable - unused,
            "cannot be loaded: routes between GPU nodes use the cable only in the other direction.",
        ),
    ):
        yield from _of_ways(network, symptom, ways, words)

    if broken := progress.broken_routes:
        message = (
            f"{counted(len(broken), 'route')} from a leaf to an adapter cannot be followed in the graph. "
            "Run fabric_info again, and if they remain, read the subnet manager's log."
        )
        lines = (f"{fabric.nodes[leaf].name} to {network.port_name(adapter)}" for leaf, adapter in broken)
        yield FabricFinding(symptoms.NO_ROUTE.at("fabric", message, lines))
    for reason, hosts in hosts_by_reason(progress.left_out).items():
        yield FabricFinding(symptoms.LEFT_OUT.at(hosts, f"{hosts} took no part: {reason.rstrip('.')}."))
    if fabric.gaps:
        yield FabricFinding(symptoms.PARTIAL_GRAPH.at("fabric", "The graph may lack links.", fabric.gaps))


def _of_ways(network: Network, symptom: Symptom, ways: set[Way], words: str) -> Sequence[FabricFinding]:
    if not ways:
        return []
    finding = symptom.at("fabric", f"{counted(len(ways), 'directed link')} {words}", map(network.name, sorted(ways)))
    return [FabricFinding(finding, sorted(set(map(network.cable, ways))))]
