"""What `fabric.yml` has found, as a table and as JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.findings import Action, Verdict, worst_first, worst_verdict
from ...module_utils._core.wording import counted
from ...module_utils._fabric.model import Fabric
from ...module_utils._fabric.summary import summarize
from .._fabric.findings import FabricFinding, count_verdicts
from .._fabric.graph_file import Section
from .._fabric.health.symptoms import PARTIAL
from .._fabric.twins import each_fault_once
from .table import WIDTH
from .text import printable

STEPS = {"cabling": "Cabling", "health": "Health", "isolation": "Isolation", "burn_in": "Burn-in"}
_VERSION = 1
_MOST_PRINTED = 20
_LONGEST_MESSAGE = 700


@dataclass(frozen=True)
class FabricReport:
    fabric: Fabric
    summary: dict[str, Any]
    sections: Mapping[str, Section]
    """Of the steps that ran."""
    findings: list[FabricFinding]
    """Worst first."""

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(entry.finding for entry in self.findings)

    @property
    def counts(self) -> dict[str, int]:
        return count_verdicts(self.findings)

    @property
    def headline(self) -> str:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.counts.items() if count)
        if counts:
            return f"The fabric's findings: {counts}"
        return "No fault was found in the fabric" if self.sections else "The fabric was read, but not checked"

    @property
    def steps(self) -> dict[str, str]:
        """A line on each, by its title."""
        ran = {STEPS[name]: section.headline for name, section in self.sections.items()}
        return {"Discovery": _discovery_line(self.fabric, self.summary), **ran}


def build_fabric_report(fabric: Fabric, sections: Mapping[str, Section]) -> FabricReport:
    found = [entry for section in sections.values() for entry in section.findings]
    said = " ".join(text for entry in found for text in (entry.finding.message, *entry.finding.evidence))
    found += [_gap(gap) for gap in fabric.gaps if gap not in said]
    return FabricReport(fabric, summarize(fabric), sections, in_order(each_fault_once(found)))


def in_order(findings: list[FabricFinding]) -> list[FabricFinding]:
    """Worst first, and what two steps say alike only once."""
    by_message = {entry.finding.message: entry for entry in findings}
    return [by_message[finding.message] for finding in worst_first(entry.finding for entry in by_message.values())]


def fabric_lines(report: FabricReport) -> list[str]:
    lines = []
    for title, line in report.steps.items():
        lines += _wrapped(f"{title + ':':11}", line)
    if report.findings:
        lines += ["", f"{'#':>3}  {'VERDICT':9} {'ACTION':11} FINDING"]
    for number, entry in enumerate(report.findings[:_MOST_PRINTED], start=1):
        finding = entry.finding
        verdict = "-" if finding.verdict is Verdict.HEALTHY else finding.verdict.value
        action = "-" if finding.action is Action.NONE else finding.action.value
        lines += _wrapped(f"{number:>3}  {verdict:9} {action:11} ", f"[{finding.code}] {finding.message}")
    if others := report.findings[_MOST_PRINTED:]:
        lines.append(f"... and {counted(len(others), 'more finding')}.")
    return [*lines, "", f"{report.headline}."]


def fabric_json(report: FabricReport) -> dict[str, Any]:
    return {
        "version": _VERSION,
        "taken_at": report.fabric.taken_at,
        "source": report.fabric.source,
        "verdict": report.verdict.value,
        "counts": report.counts,
        "summary": report.summary,
        "steps": {name: section.summary for name, section in report.sections.items()},
        "findings": [entry.to_dict() for entry in report.findings],
    }


def _gap(gap: str) -> FabricFinding:
    return FabricFinding(PARTIAL.at("fabric", gap))


def _discovery_line(fabric: Fabric, summary: Mapping[str, Any]) -> str:
    switches = f"{summary['switches']:,} switch{'' if summary['switches'] == 1 else 'es'}"
    size = f"{switches} in {counted(summary['tiers'], 'tier')}, {counted(summary['hosts'], 'host')}"
    routing = f"Routing is {fabric.routing}." if fabric.routing else "The routing is not known."
    return f"{size} and {counted(summary['links'], 'link')}, from {fabric.source}. {routing}"


def _wrapped(start: str, text: str) -> list[str]:
    return textwrap.wrap(
        printable(text, _LONGEST_MESSAGE),
        WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )
