"""The outcome of one pass."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._core.findings import Finding, Verdict, strongest_action, worst_verdict

_FINDINGS_IN_SUMMARY = 2


@dataclass
class Health:
    """Every check is in exactly one of `ran`, `not_applicable`, `could_not_run` and `skipped`."""

    titles: dict[str, str]
    findings: list[Finding] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)
    not_applicable: dict[str, str] = field(default_factory=dict)
    could_not_run: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(self.findings) if self.ran or self.findings else Verdict.UNKNOWN

    @property
    def summary(self) -> str:
        if not self.findings:
            return f"{len(self.ran)} of {len(self.titles)} checks ran and passed" if self.ran else "No check ran"
        # One for each check, so that eight dead ports do not crowd out a missing GPU.
        worst: dict[str, str] = {}
        for finding in self.findings:
            if finding.verdict is self.verdict:
                worst.setdefault(finding.check, " ".join(finding.message.split()))
        named = [f"{self.titles[check]}: {message}" for check, message in worst.items()][:_FINDINGS_IN_SUMMARY]
        others = len(self.findings) - len(named)
        return "; ".join(named) + (f" (and {others} more)" if others else "")

    def to_dict(self) -> dict[str, Any]:
        worst_first = sorted(self.findings, key=lambda finding: -list(Verdict).index(finding.verdict))
        return {
            "verdict": self.verdict.value,
            "action": strongest_action(self.findings).value,
            "summary": self.summary,
            "findings": [finding.to_dict() for finding in worst_first],
            "checks": {
                "ran": self.ran,
                "not_applicable": self.not_applicable,
                "could_not_run": self.could_not_run,
                "skipped": self.skipped,
            },
        }
