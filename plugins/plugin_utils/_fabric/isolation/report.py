"""An outcome as the section `isolation`, and as a task's result."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....module_utils._core.findings import Action, Finding, Verdict, worst_verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import port_and_position
from ....module_utils._fabric.model import Cable
from ..._report.text import utc
from ..findings import MOST_IN_A_RESULT, FabricFinding
from ..graph_file import Section
from .obstacles import OBSTACLES
from .record import CAME_BACK, ISOLATED, ROLLED_BACK, Isolation, Record
from .site import Outcome

CHECK = "fabric_isolation"
REFUSED, WOULD_GO = "refused", "would go"
_SECONDS_OF_NEWS = 24 * 3600


def not_checked(why: str) -> FabricFinding:
    return FabricFinding(Finding(CHECK, "not checked", "fabric", Verdict.UNKNOWN, Action.NONE, why))


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    record: Record
    check_mode: bool
    doubts: Sequence[str] = ()
    """Why there may be bad links that nobody has put to the planner."""

    @cached_property
    def section(self) -> Section:
        outcome = self.outcome
        summary = {
            "out": len(self._ours),
            "out_by_others": len(self._theirs),
            "planned": len(outcome.planned),
            "isolated": len(outcome.isolated),
            "restored": len(outcome.restored),
            "refused": len(outcome.refused),
        }
        headline = (
            f"{counted(len(self._ours) + len(self._theirs), 'link')} out, "
            f"{len(outcome.planned) + len(outcome.isolated) * self.check_mode} would go, {len(outcome.refused)} refused"
        )
        return Section(list(self._findings()), headline, summary)

    def result(self) -> dict[str, Any]:
        outcome, name = self.outcome, self.outcome.situation.name
        isolated, restored = [name(each.ends) for each in outcome.isolated], [each.name for each in outcome.restored]
        after = {entry.name for entry in self._ours} | set(map(name, self._theirs))
        if self.check_mode:
            after = after.union(isolated).difference(restored)
        before = after.union(restored).difference(isolated)
        findings = self.section.findings
        return {
            "changed": bool(isolated or restored or outcome.has_touched_ports),
            "verdict": worst_verdict(found.finding for found in findings).value,
            "summary": self.section.summary,
            "out": [entry.name for entry in self._ours],
            "planned": [name(each.ends) for each in outcome.planned],
            "isolated": isolated,
            "restored": restored,
            "refused": [
                {"link": name(each.candidate.ends), "guard": each.guard, "why": each.why}
                for each in outcome.refused[:MOST_IN_A_RESULT]
            ],
            "hosts_to_drain": outcome.situation.wiring.hosts_on(
                end for each in outcome.refused if each.guard == "host in use" for end in each.candidate.ends
            ),
            "findings": [found.to_dict() for found in findings[:MOST_IN_A_RESULT]],
            "diff": {
                "before_header": "links that are out",
                "before": "".join(f"{link}\n" for link in sorted(before)),
                "after_header": "links that are out",
                "after": "".join(f"{link}\n" for link in sorted(after)),
            },
        }

    @cached_property
    def _latest(self) -> list[Isolation]:
        """The last entry of each of this fabric's cables."""
        situation = self.outcome.situation
        lasts = (entries[-1] for entries in self.record.history.values())
        return [entry for entry in lasts if entry.cable in situation.ours or entry.port.guid in situation.wiring.nodes]

    @cached_property
    def _ours(self) -> list[Isolation]:
        return [entry for entry in self._latest if entry.is_out]

    @cached_property
    def _theirs(self) -> list[Cable]:
        back = set() if self.check_mode else {target.ends for target in self.outcome.restored}
        return [ends for ends in self.outcome.situation.theirs if ends not in back]

    def _findings(self) -> Iterator[FabricFinding]:
        outcome, name = self.outcome, self.outcome.situation.name
        yield from map(not_checked, self.doubts)
        if outcome.mishap:
            yield FabricFinding(Finding(CHECK, "failed", "fabric", Verdict.UNKNOWN, Action.FIX_CONFIG, outcome.mishap))
        for refusal in outcome.refused:
            ends, reason = refusal.candidate
            verdict = Verdict.UNKNOWN if refusal.guard in OBSTACLES else Verdict.DEGRADED
            yield self._at(ends, REFUSED, verdict, Action.TICKET, outcome.in_words(refusal), reason)
        for ends, reason in outcome.planned + (outcome.isolated if self.check_mode else []):
            yield self._at(ends, WOULD_GO, Verdict.DEGRADED, Action.TICKET, f"{name(ends)} may be taken out.", reason)
        yield from filter(None, map(self._from_record, self._latest))
        for ends in self._theirs:
            message = f"Somebody else has taken out {name(ends)}. It counts towards max_isolated."
            yield self._at(ends, "out by others", Verdict.DEGRADED, Action.WATCH, message)
        for target in outcome.still_down:
            advice = "Check the cable, and that the subnet manager does not keep it out."
            message = f"{target.name} was put back, and no link has come up. {advice}"
            finding = Finding(CHECK, "still down", target.name, Verdict.DEGRADED, Action.TICKET, message)
            yield FabricFinding(finding, [target.ends] if target.ends else [])

    def _from_record(self, entry: Isolation) -> FabricFinding | None:
        since = utc(entry.isolated_at)
        is_news = time.time() - (entry.restored_at or 0) < _SECONDS_OF_NEWS
        if entry.is_out:
            # A host that lacks a rail must not be given a job.
            code, verdict, action = "out", Verdict.FAULTY if entry.hosts else Verdict.DEGRADED, Action.TICKET
            message = f"Out since {since}, through {entry.means}. Clean, reseat or replace the cable, then restore it."
            if entry.stage != ISOLATED:
                message = f"Perhaps out: the run that was {entry.stage} it did not finish. Repeat that run."
        elif entry.stage == CAME_BACK and is_news:
            code, verdict, action = "came back", Verdict.DEGRADED, Action.WATCH
            message = f"Taken out on {since}, it is in service again. Somebody enabled it, or its switch has rebooted."
        elif entry.stage == ROLLED_BACK and is_news:
            code, verdict, action = "rolled back", Verdict.DEGRADED, Action.FIX_CONFIG
            message = f"Taken out on {since}, it was put back because the change failed its checks."
        else:
            return None
        evidence = [entry.reason, *self._places(entry.cable)]
        finding = Finding(CHECK, code, entry.name, verdict, action, f"{entry.name}: {message}", evidence)
        return FabricFinding(finding, [entry.cable], hosts=entry.hosts if entry.is_out else [])

    def _at(self, ends: Cable, code: str, verdict: Verdict, action: Action, message: str, *why: str) -> FabricFinding:
        name = self.outcome.situation.name(ends)
        return FabricFinding(Finding(CHECK, code, name, verdict, action, message, [*why, *self._places(ends)]), [ends])

    def _places(self, ends: Cable) -> list[str]:
        wiring = self.outcome.situation.wiring
        return [
            port_and_position(wiring, end) for end in ends if end.guid in wiring.nodes and wiring.nodes[end.guid].rack
        ]
