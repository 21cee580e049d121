"""The fabric in the fleet's report: which of its findings join a host, and which are its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...module_utils._core.findings import Finding, Verdict, worst_verdict
from ...module_utils._fabric.model import Fabric
from .._fabric.findings import FabricFinding, count_verdicts
from .._fabric.graph_file import Section


@dataclass(frozen=True)
class FabricState:
    fabric: Fabric | None
    """None if it could not be read."""
    section: Section
    hosts: Collection[str] = ()
    """Those that answer for their own links, in this report or outside its --limit."""

    def among(self, hosts: Collection[str]) -> FabricState:
        return replace(self, hosts={*self.hosts, *hosts})

    def of_host(self, name: str) -> list[Finding]:
        """What the fabric cannot tell leaves the host usable."""
        return [
            replace(finding, verdict=Verdict.DEGRADED) if finding.verdict is Verdict.UNKNOWN else finding
            for finding in self._by_host.get(name, ())
        ]

    @cached_property
    def _by_host(self) -> dict[str, list[Finding]]:
        by_host = defaultdict(list)
        for found in self.section.findings:
            for name in found.hosts:
                by_host[name].append(found.finding)
        return by_host

    @property
    def own(self) -> list[FabricFinding]:
        """Worst first."""
        return [found for found in self.section.findings if not any(name in self.hosts for name in found.hosts)]

    @property
    def verdict(self) -> Verdict:
        """What was not looked at is not healthy."""
        if not self.own and not self.section.summary.get("is_applicable", True):
            return Verdict.UNKNOWN
        return worst_verdict(found.finding for found in self.own)

    @property
    def counts(self) -> dict[str, int]:
        """Of its own findings, worst first."""
        return count_verdicts(self.own)

    def to_dict(self) -> dict[str, Any]:
        findings = [found.to_dict() for found in self.own]
        return {"verdict": self.verdict.value, "counts": self.counts, **self.section.summary, "findings": findings}
