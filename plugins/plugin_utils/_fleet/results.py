"""The shape of a fleet task's result."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core.errors import split_reasons
from .passes import FleetRun


def fleet_result(run: FleetRun) -> dict[str, Any]:
    finished = sorted(run.finished.items())
    failed, kinds = split_reasons(dict(sorted(run.failed.items())))
    return {
        "changed": bool(run.changed),
        "hosts": {name: {**step.result, "changed": name in run.changed} for name, step in finished},
        "failed_hosts": failed,
        "failure_kinds": kinds,
        "pending_hosts": {name: step.pending for name, step in finished if step.pending},
        "diff": _diffs(run),
    }


def single_result(name: str, run: FleetRun) -> dict[str, Any]:
    result = {"changed": bool(run.changed), "diff": _diffs(run)}
    if name in run.failed:
        return {**result, "failed": True, "msg": f"{name}: {run.failed[name]}"}
    step = run.finished[name]
    return {**result, **step.result, **({"pending": step.pending} if step.pending else {})}


def needing_reboot(result: Mapping[str, Any]) -> list[str]:
    return [name for name, own in result["hosts"].items() if own["reboot_required"]]


def _diffs(run: FleetRun) -> list[dict[str, Any]]:
    return [
        {"before_header": name, "before": before, "after_header": name, "after": after}
        for name, (before, after) in sorted(run.diffs.items())
        if before != after
    ]
