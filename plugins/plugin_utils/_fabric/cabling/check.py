"""Judge a fabric's cabling: against the plan as far as that reaches, and by its own regularity everywhere else."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ....module_utils._core.findings import Action, Verdict, worst_verdict
from ....module_utils._core.names import natural_key
from ....module_utils._core.wording import counted
from ....module_utils._fabric.model import End, Fabric
from ....module_utils._fabric.tiers import find_tiers
from ..findings import FabricFinding
from ..graph_file import Section
from ..symptom import Symptom
from .binding import lay_out
from .comparison import Comparison, compare
from .instruction import CHECK, Instruction, in_order
from .layout import Layout
from .links import check_rates, check_states
from .plan import Plan
from .rails import Rails
from .settings import Settings
from .shape import check_islands, check_names, check_odd_cables
from .uplinks import Uplinks

INCOMPLETE = Symptom(CHECK, "incomplete", Verdict.UNKNOWN, Action.NONE)
NO_CABLES = Symptom(CHECK, "no cables", Verdict.FAULTY, Action.TICKET)


@dataclass(frozen=True)
class Outcome:
    instructions: list[Instruction]
    """The worst first."""
    headline: str
    summary: dict[str, Any]

    @property
    def findings(self) -> list[FabricFinding]:
        return [instruction.found for instruction in self.instructions]

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(found.finding for found in self.findings)

    @property
    def section(self) -> Section:
        return Section(self.findings, self.headline, self.summary)


def check_cabling(fabric: Fabric, plan: Plan | None = None, settings: Settings | None = None) -> Outcome:
    settings = settings or Settings()
    layout = lay_out(fabric, plan, settings) if plan else Layout(fabric)
    comparison = compare(layout, settings) if plan else Comparison()
    cables = sum(map(fabric.is_cable, fabric.links))
    instructions = [*comparison.instructions, *_without_a_plan(layout, settings, comparison.settled)]
    if fabric.gaps:
        instructions.append(_incomplete(layout, comparison))
    elif not cables:
        message = "The discovery shows no cable. Check the link of the host on which it ran."
        instructions.append(Instruction(FabricFinding(NO_CABLES.at("fabric", message))))
    headline = counted(cables, "cable") + (f" against {plan.name}" if plan else ", without a plan")
    summary = {"cables": cables, **comparison.counts, **({"skipped": plan.skipped} if plan else {})}
    return Outcome(sorted(instructions, key=_rank), headline, summary)


def _without_a_plan(layout: Layout, settings: Settings, settled: set[End]) -> Iterator[Instruction]:
    tiers = find_tiers(layout.fabric, settings.taken_out)
    rails = Rails(layout, settings, settled)
    yield from check_rates(layout, settings, tiers)
    yield from check_states(layout)
    odd = list(check_odd_cables(layout, tiers, settled))
    yield from odd
    yield from check_names(layout, settled)
    yield from rails.misplaced()
    if not layout.fabric.gaps:
        yield from check_islands(layout, settled)
        yield from rails.unlinked()
        astray = {end for instruction in odd for ends in instruction.found.cables for end in ends}
        yield from Uplinks(layout, tiers, settings.taken_out).uneven(settled, astray)


def _incomplete(layout: Layout, comparison: Comparison) -> Instruction:
    unseen = comparison.unseen
    what = f"{counted(len(unseen), 'planned cable')} that it lacks" if unseen else "whatever it lacks"
    message = f"The discovery is incomplete, so {what} may or may not be there. Mend its cause, and discover again."
    evidence = [*layout.fabric.gaps, *in_order(layout, unseen)]
    return Instruction(FabricFinding(INCOMPLETE.at("fabric", message, evidence)))


def _rank(instruction: Instruction) -> tuple[Any, ...]:
    finding = instruction.found.finding
    return -list(Verdict).index(finding.verdict), finding.code, natural_key(finding.component)
