"""Where two steps speak of one fault, make one finding of it."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.findings import Verdict
from .cabling.missing import ABSENT_SWITCH
from .findings import FabricFinding
from .health.symptoms import LINKS, SWITCH_DOWN
from .isolation.report import REFUSED, WOULD_GO


def each_fault_once(findings: list[FabricFinding]) -> list[FabricFinding]:
    return _with_the_guards_decisions(_each_dead_switch_once(findings))


def _each_dead_switch_once(findings: list[FabricFinding]) -> list[FabricFinding]:
    """The plan misses it, and so does the history. The second finding stays, and cites the first."""
    absent = {entry.finding.component: entry for entry in findings if entry.finding.code == ABSENT_SWITCH.code}
    kept, cited = [], set()
    for entry in findings:
        if entry.finding.code == SWITCH_DOWN.code and (twin := absent.get(entry.finding.component)):
            cited.add(id(twin))
            finding = replace(entry.finding, evidence=[twin.finding.message, *entry.finding.evidence])
            entry = replace(entry, finding=finding, cables=entry.cables or twin.cables)
        kept.append(entry)
    return [entry for entry in kept if id(entry) not in cited]


def _with_the_guards_decisions(findings: list[FabricFinding]) -> list[FabricFinding]:
    """Whether a faulty link may go is a sentence more about it, and no second fault."""
    decisions = {tuple(entry.cables): entry for entry in findings if entry.finding.code in (REFUSED, WOULD_GO)}
    kept, cited = [], set()
    for entry in findings:
        is_faulty_link = entry.finding.check == LINKS and entry.finding.verdict is Verdict.FAULTY
        if is_faulty_link and (decision := decisions.get(tuple(entry.cables))):
            cited.add(id(decision))
            sentence = decision.finding.message.replace(decision.finding.component, "It", 1)
            entry = replace(entry, finding=replace(entry.finding, message=f"{entry.finding.message} {sentence}"))
        kept.append(entry)
    return [entry for entry in kept if id(entry) not in cited]
