"""A finding with its place in the fabric."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._core.findings import Finding, Verdict
from ...module_utils._fabric.graph import cable_from
from ...module_utils._fabric.model import Cable

MOST_IN_A_RESULT = 100
"""A task's result is copied to every host. The section beside the graph has all findings."""


@dataclass(frozen=True)
class FabricFinding:
    finding: Finding
    cables: list[Cable] = field(default_factory=list)
    """Those to mark in the picture. They need not have a link now."""
    switches: list[str] = field(default_factory=list)
    """The GUIDs of switches that are themselves at fault."""
    hosts: list[str] = field(default_factory=list)
    """The hosts whose own link is affected, and which therefore share the finding."""
    isolate: bool = False
    """Whether the evidence is reason enough to take `cables` out. The guard still decides whether they may go."""
    held_back: str = ""
    """Why `isolate` is off for now although the evidence is enough, such as `a switch is down`."""
    rack: str | None = None
    """Of a switch that is at fault."""
    cut_off: list[str] = field(default_factory=list)
    """The hosts that had a link to a switch that is down."""

    def to_dict(self) -> dict[str, Any]:
        cables = [[list(end) for end in ends] for ends in self.cables]
        place = {"cables": cables, "switches": self.switches, "hosts": self.hosts}
        switch = {"rack": self.rack, "cut_off": self.cut_off}
        return {**self.finding.to_dict(), **place, **switch, "isolate": self.isolate, "held_back": self.held_back}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> FabricFinding:
        cables = [cable_from(ends) for ends in data["cables"]]
        switches, hosts = list(data["switches"]), list(data["hosts"])
        later = {name: data[name] for name in ("held_back", "rack", "cut_off") if name in data}
        return cls(Finding.from_dict(data), cables, switches, hosts, data["isolate"], **later)


def count_verdicts(findings: Iterable[FabricFinding]) -> dict[str, int]:
    """Worst first, without the remarks."""
    counts = Counter(found.finding.verdict for found in findings)
    return {verdict.value: counts[verdict] for verdict in reversed(Verdict) if verdict is not Verdict.HEALTHY}
