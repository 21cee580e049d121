"""The state of repair, for Prometheus."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.prometheus import metric, plain_metric

_STATES = ("fit", "out", "faulty_in_service", "unknown_in_service")


def repair_metrics(status: Mapping[str, Any], racks: Mapping[str, str | None]) -> str:
    """`status` is as in status.json, and `racks` are by host."""
    counts, budgets = status["counts"], status["budgets"].items()
    out = [(_labels(row, racks.get(row["name"])), 1) for row in status["out"]]
    return "".join(
        [
            plain_metric("repair_timestamp_seconds", "When the ledger was read.", status["at"]),
            metric("repair_hosts", "The fleet's hosts.", [({"state": state}, counts[state]) for state in _STATES]),
            plain_metric("repair_spares", "Fit hosts beyond status_hosts_needed.", counts["spares"]),
            plain_metric("repair_breaker_tripped", "1 while the breaker is tripped.", status["breaker"] is not None),
            plain_metric("repair_paused", "1 while repair is paused.", status["pause"] is not None),
            plain_metric("repair_cables", "Cables that have a case or a hold.", len(status["cables"])),
            metric(
                "repair_budget_used", "Hosts counted.", [({"budget": name}, each["used"]) for name, each in budgets]
            ),
            metric(
                "repair_budget_limit", "Hosts allowed.", [({"budget": name}, each["limit"]) for name, each in budgets]
            ),
            metric("repair_out", "1 for a host that is out of service.", out),
        ]
    )


def _labels(row: Mapping[str, Any], rack: str | None) -> dict[str, str]:
    return {
        "instance": row["name"],
        "rack": rack or "",
        "out_by": row["out_by"],
        "purpose": row["purpose"] or "",
        "stage": row["stage"] or "",
        "reason": row["reason"],
        "ticket": (row["ticket"] or {}).get("reference") or "",
    }
