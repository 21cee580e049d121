"""What a run would do, and about how long it would take."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping

from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ..._report.text import duration
from .. import levels
from ..levels import Step
from .progress import by_reason
from .state import Node, Plan

_BURN_IN_SECONDS = 600
_GROWTH_OF_GROUPS = 4
_WIDTH = 200


def usual_seconds(plan: Plan, nodes: Collection[Node]) -> float:
    """If nothing is wrong. The search for a culprit adds a few rounds."""
    return sum(_seconds_of(step, nodes) for step in (*plan.steps, *plan.soak))


def forecast_lines(plan: Plan, idle: Collection[Node], refused: Mapping[str, str]) -> list[str]:
    names = f": {host_ranges((node.name for node in idle), _WIDTH)}" if idle else ""
    lines = [f"{counted(len(idle), 'host')} would be reserved{names}", *(f"  {line}" for line in by_reason(refused))]
    if not idle:
        return lines
    rows = [(step.test, _options(step), _seconds_of(step, idle)) for step in plan.steps]
    if plan.soak:
        rows.append(("soak", f"{len(plan.soak)} more of gpu_stress", sum(step.usual_seconds for step in plan.soak)))
    table = [
        f"{test:<14} {options:<24} {duration(seconds) if seconds else 'needs two alike'}"
        for test, options, seconds in rows
    ]
    skipped = [f"Skipped: {', '.join(plan.settings.skipped)}."] if plan.settings.skipped else []
    total = f"The level {plan.settings.level} would take about {duration(usual_seconds(plan, idle))}."
    return [*lines, "", *table, "", *skipped, f"{total} This was check mode: nothing was reserved or loaded."]


def _seconds_of(step: Step, nodes: Collection[Node]) -> float:
    peers = max(Counter(node.profile for node in nodes).values(), default=0)
    if step.test in (*levels.ALONE, levels.COUNTERS):
        return step.usual_seconds
    if peers <= 1:
        return 0
    if step.test == levels.BURN_IN:
        return _BURN_IN_SECONDS
    rounds = math.ceil(math.log(peers, _GROWTH_OF_GROUPS)) if step.test == levels.IN_GROUPS else 1 + peers % 2
    return rounds * step.usual_seconds


def _options(step: Step) -> str:
    return ", ".join(f"{name}={value}" for name, value in step.options.items())
