"""What went wrong under load."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import port_and_position
from ....module_utils._fabric.port_counters import LINK_DOWNED, RECOVERIES
from ..findings import FabricFinding
from . import symptoms
from .coverage import Evidence
from .network import Network, Way, both_ways, opposite
from .suspects import Diagnosis, Trial

# UFM's isolation plugin allows an NDR link fewer than three symbol errors in 12 minutes.
_TOO_MANY_ERRORS = 3


def suspect_findings(network: Network, diagnosis: Diagnosis, why_unproved: str | None) -> Iterator[FabricFinding]:
    """One for each cable. A cable that is proved slow in one direction is not also a suspect in the other."""
    for way in _one_way_of_each(diagnosis.suspects):
        proved = [own for own in both_ways(way) if own in diagnosis.proved]
        ways = proved or [own for own in both_ways(way) if own in diagnosis.suspects]
        trials = [trial for own in ways for trial in diagnosis.suspects[own]]
        evidence, cable = [_describe(network, trial) for trial in trials], network.cable(way)
        best = max(trials, key=lambda trial: trial.gbps or 0)
        rates = f"at most {best.gbps:.0f} Gb/s where {best.flow.expected_gbps:.0f} are expected"
        flows = f"{counted(len(trials), 'flow')} {_between(network, ways)} reached {rates}"
        if not proved:
            advice = why_unproved or "Mend any proved link, or else try another cable here, and run again."
            message = f"{flows}, but another link on the path may be the cause. {advice}"
            yield FabricFinding(symptoms.SUSPECT_LINK.at(network.name(ways[0]), message, evidence), [cable])
            continue
        is_hosts = way in network.host_ways
        advice = "Check the cable, then the adapter and its PCIe link." if is_hosts else "Clean, reseat or replace it."
        finding = symptoms.SLOW_LINK.at(
            network.name(ways[0]), f"{flows}, and no other link explains it. {advice}", evidence
        )
        yield FabricFinding(finding, [cable], hosts=network.fabric.hosts_on(cable))


def error_findings(network: Network, evidence: Evidence) -> Iterator[FabricFinding]:
    for way in _one_way_of_each(evidence.errors):
        rises = [(own, *rise) for own in both_ways(way) for rise in evidence.errors.get(own, {}).items()]
        is_bad = any(rise >= _TOO_MANY_ERRORS or name in (LINK_DOWNED, RECOVERIES) for _, name, rise in rises)
        lines = [f"{name} +{rise:,} at {network.port_name(opposite(own))}" for own, name, rise in rises]
        advice = "Clean, reseat or replace it." if is_bad else "Run a longer burn-in."
        message = f"The link {_between(network, both_ways(way))} had errors under load: {', '.join(lines)}. {advice}"
        finding = (symptoms.ERRORS if is_bad else symptoms.STRAY_ERRORS).at(network.name(way), message, lines)
        yield FabricFinding(finding, [network.cable(way)], hosts=network.fabric.hosts_on(network.cable(way)))


def flow_findings(network: Network, trials: Sequence[Trial], diagnosis: Diagnosis) -> Iterator[FabricFinding]:
    unexplained = [trial for trial in diagnosis.unexplained if not trial.problem]
    alike = [trial for trial in diagnosis.slow_flows if diagnosis.is_slow_throughout and not trial.problem]
    for symptom, own, words in (
        (symptoms.FAILED_FLOWS, [trial for trial in trials if trial.problem], "failed."),
        (
            symptoms.SLOW_THROUGHOUT,
            alike,
            "ran slowly, too many to blame a link. Check the hosts' memory, PCIe and IOMMU, or lower min_rate_share.",
        ),
        (
            symptoms.SLOW_FOR_A_TIME,
            [trial for trial in unexplained if trial.flow.is_traced],
            "ran slowly over links that did well in another round. A link or a host may be slow at times.",
        ),
        (
            symptoms.SLOW_SOMEWHERE,
            [trial for trial in unexplained if not trial.flow.is_traced],
            "ran slowly between sound adapters. Without their paths, a bad link cannot be told from a shared one.",
        ),
    ):
        if own:
            message = f"{counted(len(own), 'flow')} of {len(trials):,} {words} The first: {_describe(network, own[0])}"
            yield FabricFinding(symptom.at("flows", message, (_describe(network, trial) for trial in own)))


def _one_way_of_each(ways: Iterable[Way]) -> list[Way]:
    return sorted({min(both_ways(way)) for way in ways})


def _between(network: Network, ways: Sequence[Way]) -> str:
    one, other = (port_and_position(network.fabric, network.starts[way]) for way in both_ways(ways[0]))
    return f"between {one} and {other}" if len(ways) > 1 else f"from {one} to {other}"


def _describe(network: Network, trial: Trial) -> str:
    flow = trial.flow
    result = trial.problem or f"{trial.gbps:.0f} of {flow.expected_gbps:.0f} Gb/s."
    return f"{network.port_name(flow.sender)} to {network.port_name(flow.receiver)}: {result}"
