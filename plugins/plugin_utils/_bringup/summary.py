"""The table with which `site.yml` ends."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

READY, FAILED, NOT_REACHED = "ready", "failed", "not reached"
_LONGEST_DETAIL = 600
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f-\x9f]")


@dataclass
class HostOutcome:
    status: str = NOT_REACHED
    stage: str = "-"
    reason: str = ""
    pending: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What needs attention, and has not stopped it."""

    @property
    def detail(self) -> str:
        pending = f"pending: {'; '.join(self.pending)}" if self.pending else ""
        *earlier, last = list(filter(None, map(_one_line, [self.reason, *self.notices, pending]))) or [""]
        return " ".join([*(f"{part.rstrip('.')}." for part in earlier), last])


def _one_line(text: str) -> str:
    line = " ".join(_ESCAPES.sub(" ", text).split())
    return line if len(line) <= _LONGEST_DETAIL else line[:_LONGEST_DETAIL] + "..."


def table(outcomes: dict[str, HostOutcome]) -> list[tuple[str, HostOutcome | None]]:
    """Return each line with the outcome that it shows. Hosts that need attention come last, next to the prompt."""
    ordered = sorted(
        outcomes.items(),
        key=lambda entry: ([READY, NOT_REACHED, FAILED].index(entry[1].status), bool(entry[1].pending), entry[0]),
    )
    rows = [("HOST", "STATUS", "STAGE", "DETAIL")]
    rows += [(name, outcome.status, outcome.stage, outcome.detail) for name, outcome in ordered]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
    return list(zip(lines, [None, *(outcome for _, outcome in ordered)]))


def totals(outcomes: dict[str, HostOutcome]) -> list[str]:
    counts = Counter(outcome.status for outcome in outcomes.values())
    lines = [", ".join(f"{counts[status]} {status}" for status in (READY, FAILED, NOT_REACHED)) + "."]
    with_pending = sum(bool(outcome.pending) for outcome in outcomes.values())
    if with_pending:
        lines.append(
            f"Changes are pending on {with_pending} of them. "
            "To make them on the nodes that are idle, run again with -e gpufleet_allow_disruption=true."
        )
    return lines
