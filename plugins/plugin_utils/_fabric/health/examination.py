"""From one look and the history to findings. Nothing here touches the fabric or a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._core.durations import HOUR
from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.names import natural_key
from ....module_utils._core.wording import counted
from ....module_utils._fabric.connection import UFM
from ....module_utils._fabric.labels import port_name
from ....module_utils._fabric.look import Look
from ....module_utils._fabric.model import Cable, Fabric
from ....module_utils._fabric.port_counters import Counters
from ....module_utils._fabric.routing import FAT_TREE_ENGINES
from ..._report.text import duration
from ..findings import FabricFinding
from ..graph_file import Section
from ..isolation.record import Isolation
from . import symptoms
from .acknowledging import acknowledge
from .blind_spots import blind_spots
from .cables import CableJudge
from .events import EventIntake
from .excuses import Excuses
from .history import WHOLE, History, Incident
from .limits import Limits
from .news import News, measure, unmoved_since
from .subnet import SubnetJudge, master_of, partial_discovery
from .switches import SwitchJudge

# After a new manager has taken over, or a switch has gone, links drop and err through no fault of theirs.
_SECONDS_TO_SETTLE = HOUR
# UFM's slowest telemetry samples every five minutes.
_OLDEST_SAMPLE = 15 * 60
_UNSETTLING = (symptoms.SWITCH_DOWN, symptoms.NO_MANAGER, symptoms.PARTIAL)


@dataclass(frozen=True)
class Rules:
    limits: Limits = field(default_factory=Limits)
    routing_engines: Sequence[str] = FAT_TREE_ENGINES
    acknowledged: Sequence[str] = ()
    origin: str = ""
    """Where the counters come from."""


def examine_saved(fabric: Fabric) -> Section:
    reason = "A saved discovery holds no counters, events or sensors."
    findings = [FabricFinding(partial_discovery(fabric))] if fabric.gaps else []
    summary = {"is_applicable": False, "is_baseline": False, "ports_read": 0, "not_checked": [reason]}
    return Section(findings, f"Not applicable. {reason}", summary)


def examine(
    fabric: Fabric,
    look: Look,
    history: History,
    isolations: Mapping[Cable, Sequence[Isolation]],
    rules: Rules,
    now: float,
) -> Section:
    """Brings `history` up to date."""
    if history.origin != rules.origin:
        history.origin = rules.origin
        for past in history.cables.values():
            past.totals = [None, None]
    has_totals = any(any(past.totals) for past in history.cables.values())
    sampled_at = (unmoved_since(history, look.counters) if fabric.source == UFM else None) or now
    if now - sampled_at > _OLDEST_SAMPLE:
        gap = f"None of UFM's has moved for {duration(now - sampled_at)}. Check its telemetry."
        look = replace(look, counters=Counters(gaps=[gap]))
    history.meet(fabric, now)
    news = measure(history, look.counters, sampled_at)
    says_down = _take_in(fabric, look, history, news, isolations, rules, now)
    acknowledge(history, fabric, rules.acknowledged)

    known = history.around(fabric)
    taken_out = {ends for ends, times in isolations.items() if times[-1].is_out}
    findings = [
        *SubnetJudge(history, fabric, look, rules.routing_engines).findings(),
        *SwitchJudge(history, fabric, known, look, rules.limits).findings(),
        *CableJudge(history, fabric, known, look, rules.limits, taken_out).findings(),
    ]
    if reason := _why_to_wait(findings, history, says_down, now):
        findings = [_held_back(found, reason) if found.isolate else found for found in findings]

    is_baseline = bool(look.counters.ports) and not has_totals
    not_checked = blind_spots(fabric, look)
    parts = [f"Counters of {counted(len(look.counters.ports), 'port')}"]
    parts += ["UFM's events"] if look.events is not None else []
    parts += [f"sensors of {len(look.sensors):,} of the switches"] if look.sensors else []
    baseline = ["This look is the baseline: growth shows from the next."] if is_baseline else []
    summary = {"is_applicable": True, "is_baseline": is_baseline, "ports_read": len(look.counters.ports)}
    headline = " ".join([", ".join(parts) + ".", *baseline, *not_checked])
    return Section(sorted(findings, key=_order), headline, {**summary, "not_checked": not_checked})


def _take_in(
    fabric: Fabric,
    look: Look,
    history: History,
    news: News,
    isolations: Mapping[Cable, Sequence[Isolation]],
    rules: Rules,
    now: float,
) -> set[str]:
    """Return the switches that UFM's log has just called down."""
    oldest = now - rules.limits.remember_hours * HOUR
    history.began_at = min(history.began_at or now, now)
    known = history.around(fabric)
    intake = EventIntake(history, known, news, now)
    if look.events is not None:
        intake.take_in(look.events, oldest)

    excuses = Excuses(history, fabric, known, news, now)
    excuses.for_our_own_changes(isolations)
    excuses.for_restarts(look.sensors)
    for ends in news.growth.keys() & history.cables.keys():
        for end, series, rise in news.growth[ends]:
            history.cables[ends].add(ends.index(end), series, rise)

    _note_the_master(history, known, now)
    suspects = history.absent if fabric.gaps else [guid for guid, node in history.nodes.items() if node.is_switch]
    history.absent = [guid for guid in suspects if guid not in fabric.nodes]
    history.looked_at = now
    history.forget_until(oldest)
    history.forget_the_long_gone(fabric, now)
    return intake.down_switches


def _note_the_master(history: History, known: Fabric, now: float) -> None:
    master = master_of(known)
    if master and history.master and master != history.master:
        text = f"The master was on {port_name(known, history.master)}, and is on {port_name(known, master)}."
        history.note(WHOLE, symptoms.MANAGER_CHANGED, Incident(now, text))
    history.master = master or history.master


def _why_to_wait(findings: Sequence[FabricFinding], history: History, says_down: set[str], now: float) -> str | None:
    codes = {(found.finding.check, found.finding.code) for found in findings}
    failover = history.incident(WHOLE, symptoms.MANAGER_CHANGED)
    if says_down & history.nodes.keys() or (symptoms.SWITCH_DOWN.check, symptoms.SWITCH_DOWN.code) in codes:
        return "a switch is down"
    if any((symptom.check, symptom.code) in codes for symptom in _UNSETTLING):
        return "the fabric cannot be seen whole"
    if failover and now - failover.at < _SECONDS_TO_SETTLE:
        return "the subnet manager's interruption is less than an hour old"
    return None


def _held_back(found: FabricFinding, reason: str) -> FabricFinding:
    evidence = [f"It is no candidate for isolation while {reason}.", *found.finding.evidence]
    return replace(found, finding=replace(found.finding, evidence=evidence), isolate=False, held_back=reason)


def _order(found: FabricFinding) -> tuple[object, ...]:
    finding = found.finding
    ranks = -list(Verdict).index(finding.verdict), -list(Action).index(finding.action)
    return *ranks, finding.check == symptoms.LINKS, natural_key(finding.component)
