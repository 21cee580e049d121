"""A published verdict in Prometheus's text format, for node_exporter's textfile collector."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.findings import Action, Verdict, worst_first
from .._core.prometheus import Sample, counts, metric, plain_metric
from .._node.health.result import Health
from .report import check_states
from .terminal import printable

# A log can hold any Xid number, and each would be a new series on every node.
MOST_KINDS_OF_FINDING = 40


def metrics_text(document: Mapping[str, Any]) -> str:
    health = Health.from_dict(document)
    verdicts = [({"verdict": each.value}, int(each.value == document["verdict"])) for each in Verdict]
    actions = [({"action": each.value}, int(each.value == document["action"])) for each in Action]
    states = [({"check": name, "state": state}, 1) for name, state in sorted(check_states(health).items())]
    plain = (
        ("silenced_findings", "Findings that a silence hides.", len(health.silenced)),
        ("acknowledged_findings", "Findings that were acknowledged.", len(health.acknowledged)),
        ("pass_timestamp_seconds", "When the pass began.", document["checked_at"]),
        ("expiry_timestamp_seconds", "When these values stop being valid.", document["expires_at"]),
        ("pass_duration_seconds", "How long the pass took.", document.get("duration", 0)),
    )
    return "".join(
        [
            metric("verdict", "1 for the node's verdict, 0 for the others.", verdicts),
            metric("action", "1 for the strongest action that a finding calls for, 0 for the others.", actions),
            metric("check_state", "1 for the state that a check is in.", states),
            metric("findings", "Findings by check and code.", _findings(health)),
            *(plain_metric(*each) for each in plain),
        ]
    )


def _findings(health: Health) -> list[Sample]:
    found = (
        {
            "check": printable(each.check),
            "code": printable(each.code),
            "verdict": each.verdict.value,
            "action": each.action.value,
        }
        for each in worst_first(health.findings)
    )
    return counts(found, MOST_KINDS_OF_FINDING, folded=("check", "code"))
