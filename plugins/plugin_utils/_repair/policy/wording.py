"""The short phrases of reasons, titles and history."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._core.findings import Finding
from ....module_utils._core.names import some_of
from ..._ledger.records import Case, Work
from ..._report.text import printable

_JOBS = "its jobs to end"
"""Open cases in the ledger begin their `waiting_for` with this, so other words would need a migration."""
WORDS = {
    Work.DRAIN: "drain",
    Work.REQUEUE: "requeue its jobs",
    Work.RESUME: "resume",
    Work.SAVE_EVIDENCE: "save evidence",
    Work.FIX_CONFIG: "fix the configuration",
    Work.RESET_GPU: "reset the GPUs",
    Work.REBOOT: "reboot",
    Work.POWER_CYCLE: "power cycle",
    Work.RETEST: "retest",
    Work.UPGRADE: "upgrade",
    Work.ISOLATE: "isolate",
    Work.RESTORE: "restore",
}
NOUNS = {
    **WORDS,
    Work.REQUEUE: "requeue",
    Work.SAVE_EVIDENCE: "support bundle",
    Work.FIX_CONFIG: "configuration fix",
    Work.RESET_GPU: "GPU reset",
    Work.ISOLATE: "isolation",
    Work.RESTORE: "restoration",
}
LONGEST_REASON = 100


def cause_of(fault: Finding) -> str:
    """Such as `Xid 79` or `gpu_count missing`."""
    if fault.check.endswith(f"_{fault.code}"):
        return fault.check
    return fault.code if fault.code.lower().startswith(fault.check) else f"{fault.check} {fault.code}"


def headline(faults: Sequence[Finding]) -> str:
    component = faults[0].component
    is_implied = component in ("", "node") or faults[0].check.endswith(component.replace(" ", "_"))
    where = "" if is_implied else f" on {component}"
    return printable(cause_of(faults[0]) + where, LONGEST_REASON)


def described(faults: Sequence[Finding], most: int = 3) -> str:
    others = f"; and {len(faults) - most} more" if len(faults) > most else ""
    return "; ".join(map(_described, faults[:most])) + others


def _described(fault: Finding) -> str:
    if fault.message.startswith(cause_of(fault)):
        return fault.message.rstrip(".")
    # A link's message begins with both its ends.
    is_placed = fault.message.startswith(fault.component.partition(" to ")[0])
    return f"{cause_of(fault) if is_placed else headline([fault])}: {fault.message.rstrip('.')}"


def jobs_to_end(jobs: Sequence[str] = ()) -> str:
    """Every wait for jobs starts with this, by which `waits_for_jobs` knows it."""
    return f"{_JOBS} ({some_of(jobs)})" if jobs else _JOBS


def waits_for_jobs(case: Case) -> bool:
    return case.waiting_for.startswith(_JOBS)
