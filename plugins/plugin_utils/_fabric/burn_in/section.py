"""A burn-in's part of the report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ....module_utils._core.findings import Verdict
from ....module_utils._core.wording import counted
from ..findings import FabricFinding
from ..graph_file import Section
from .campaign import Campaign
from .coverage import Evidence
from .gap_findings import coverage_findings, not_run, plan_findings
from .link_findings import error_findings, flow_findings, suspect_findings

_MOST_NAMES = 100


def refused_section(why: str) -> Section:
    return Section([not_run(why)], "not started")


def planned_section(campaign: Campaign) -> Section:
    """It stands in check mode, and after a run that was interrupted."""
    progress = campaign.progress
    summary = {**_summary(campaign, campaign.progress.pending), "missed": len(progress.missed)}
    findings = [
        not_run("The burn-in was planned, but has not been run to its end."),
        *plan_findings(campaign, covered=set()),
    ]
    return Section(_worst_first(findings), f"planned only: {_extent(summary)}", summary)


def judged_section(campaign: Campaign, evidence: Evidence) -> Section:
    network, progress, diagnosis = campaign.network, campaign.progress, campaign.diagnose(evidence)
    trials = [trial for ended in progress.done for trial in ended]
    summary = {
        **_summary(campaign, progress.done),
        "covered": len(evidence.covered),
        "unroutable": len(set(progress.unroutable) - evidence.covered),
        "missed": len({*campaign.uncovered(evidence), *progress.missed} - evidence.covered),
        "unread": len(evidence.unread.difference(progress.unroutable, progress.missed)),
        "failed_flows": sum(trial.problem is not None for trial in trials),
        "slow_flows": sum(not trial.problem for trial in diagnosis.slow_flows),
        "proved": list(map(network.name, sorted(diagnosis.proved)[:_MOST_NAMES])),
        "suspects": list(map(network.name, sorted(diagnosis.suspects.keys() - diagnosis.proved)[:_MOST_NAMES])),
    }
    findings = [
        *suspect_findings(network, diagnosis, progress.why_unproved),
        *error_findings(network, evidence),
        *flow_findings(network, trials, diagnosis),
        *coverage_findings(campaign, evidence),
        *plan_findings(campaign, evidence.covered),
    ]
    headline = (
        f"{summary['covered']:,} of {summary['directed_links']:,} directed links carried load: {_extent(summary)}"
    )
    return Section(_worst_first(findings), headline, summary)


def _summary(campaign: Campaign, rounds: list[list[Any]]) -> dict[str, Any]:
    return {
        "planned_from": "topology" if campaign.progress.why_no_tables else "tables",
        "why_no_tables": campaign.progress.why_no_tables,
        "rounds": len(rounds),
        "flows": sum(map(len, rounds)),
        "directed_links": len(campaign.network.ways),
        "unroutable": len(campaign.progress.unroutable),
    }


def _extent(summary: dict[str, Any]) -> str:
    flows, rounds = counted(summary["flows"], "flow"), counted(summary["rounds"], "round")
    return f"{flows} in {rounds}, from the {summary['planned_from']}"


def _worst_first(findings: Iterable[FabricFinding]) -> list[FabricFinding]:
    return sorted(findings, key=lambda entry: -list(Verdict).index(entry.finding.verdict))
