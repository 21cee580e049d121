"""What outlasts a repair: a replaced cable's errors stay in their window, and a replaced DIMM's in the BMC's log.

A person's word that the part was repaired retires those events, once. The host is then watched for their return.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from ..._core.durations import span_in_words
from ..._core.findings import Action, Finding, Verdict
from ..._core.stored import StoredDocument
from ..._node.health.fabric.counters import LINK_ERRORS, WENT_DOWN
from ..acknowledging import events_of
from .errand import Errand

PROBATION_FILE = "/var/lib/gpufleet/probation.json"
# Not the logs of GPUs, memory or PCIe. No such part is changed without a boot, which ends its events.
_OUTLASTING = ("fabric_flaps", "fabric_errors", "fabric_cables", "adapter_log", "disk_log", "zfs", "bmc_log")
# A link that does this straight after its repair is not yet faulty, but only because the count has just begun.
_RELAPSES = (WENT_DOWN.code, LINK_ERRORS.code)


@dataclass(frozen=True)
class Probation:
    repaired_at: float
    """By the controller's clock. It only tells one repair from the next."""
    began_at: float
    components: list[str]
    unread: list[str]
    """The checks that could not run. Only their events are still to be retired."""

    def judge(self, findings: Sequence[Finding], length: float) -> list[Finding]:
        """The findings, with each relapse as a fault, and with one that is unknown until the time is served."""
        judged = [_as_a_fault(each) if self._is_a_relapse(each) else each for each in findings]
        left = math.ceil(min(length, length - (time.time() - self.began_at)))
        if self.components and left > 0 and not any(map(self._is_a_relapse, findings)):
            message = f"After its repair, {', '.join(self.components)} is watched for another {span_in_words(left)}"
            judged.append(Finding("retest", "on probation", "node", Verdict.UNKNOWN, Action.NONE, message))
        return judged

    def _is_a_relapse(self, finding: Finding) -> bool:
        return finding.component in self.components and finding.code in _RELAPSES


def probation_of(errand: Errand) -> Probation | None:
    """Begin it, unless an earlier retest after the same repair has."""
    if errand.repaired_at is None:
        return None
    document = StoredDocument(errand.system.path(PROBATION_FILE), version=1)
    stored = document.read()
    if stored.get("repaired_at") == errand.repaired_at:
        probation = Probation(**stored)
    else:
        # Even with no faults, or those that this retest finds would be retired by the next.
        probation = Probation(errand.repaired_at, time.time(), [], list(_OUTLASTING) if errand.faults else [])
    if probation.unread:
        probation = _retire(errand, probation)
    if asdict(probation) != stored:
        document.write(asdict(probation))
    return probation


def _retire(errand: Errand, probation: Probation) -> Probation:
    health, memory = errand.check(reuses_answers=False)
    # By component and not by code: changing a cable that was merely slow takes its link down a few times.
    repaired = {fault.component for fault in errand.faults if fault.action is Action.TICKET}
    retired = [each for each in events_of(health) if each.check in probation.unread and each.component in repaired]
    watched = {each.component for each in (*retired, *errand.faults) if each.check in _OUTLASTING}
    errand.acknowledge(health, memory, retired)
    unread = {fault.check for fault in errand.faults}.intersection(probation.unread, health.could_not_run)
    components = sorted((watched & repaired).union(probation.components))
    return Probation(probation.repaired_at, memory.now, components, sorted(unread))


def _as_a_fault(relapse: Finding) -> Finding:
    message = f"Since its repair, {relapse.message}"
    return replace(relapse, verdict=Verdict.FAULTY, action=Action.TICKET, message=message)
