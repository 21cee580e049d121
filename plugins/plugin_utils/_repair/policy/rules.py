"""The safety rules, one to a function, numbered as in docs/repair-policy.md. Rule 11 is the links'."""

from __future__ import annotations

from collections.abc import Sized

from ....module_utils._core.findings import Action, Finding, Verdict
from ....module_utils._core.scheduling import Holder, NodeState
from ....module_utils._node.health.hard_faults import hard_faults
from ..._ledger.records import FIXES, Attempt, Case, Controls, Outcome, Purpose, Work
from ..settings import Settings
from . import attempts
from .server import Server

_SINCE_BOOT = ("xid", "sxid", "memory_errors", "pcie_errors", "fabric_flaps", "fabric_errors", "fabric_links")
"""With the checks of logs: they report what has happened, and a reboot or a quiet hour makes them forget it."""
_HARMLESS_TO_A_JOB = ("repair pending", "retired pages", "limit exceeded")


def is_switched_on(settings: Settings, work: Work) -> bool:
    """1. Nothing is done by default."""
    if work is Work.SAVE_EVIDENCE:
        return settings.drain or settings.tickets
    if work is Work.REQUEUE:
        return settings.drain and settings.requeue
    return settings.drain and (settings.reboot or work not in FIXES)


def is_drained_and_idle(node: NodeState) -> bool:
    """2. Never fix under a job. Where the scheduler cannot tell, the node's own guard does."""
    return node.holder is Holder.US and node.is_idle is not False and not node.jobs


def is_fresh(server: Server) -> bool:
    """2. Evidence from before the last fix or retest decides nothing."""
    cases = [*server.draft.past(server.serial), *([server.case] if server.has_case else [])]
    steps = [attempt for case in cases for attempt in attempts.made(case, attempts.STEPS)]
    return all(server.sighting.seen_at > attempts.last_heard(step) for step in steps)


def is_hard_fault(fault: Finding) -> bool:
    """2. A job is moved only for a fault that ruins it, and that no wrong profile or shared outage can raise."""
    return bool(hard_faults([fault])) and fault.code not in _HARMLESS_TO_A_JOB


def is_a_persons_drain(server: Server) -> bool:
    """3. It is never overwritten, fixed or resumed. It is still theirs when the scheduler has replaced their reason."""
    is_replaced = server.node.holder is Holder.SCHEDULER and not server.is_drain_lifted
    return server.node.holder is Holder.PERSON or (is_replaced and server.subject.has_persons_drain)


def was_resumed_by_a_person(server: Server) -> bool:
    """3. Our drain was there, and is gone."""
    return server.case.is_seen_out and server.is_drain_lifted


def is_held(server: Server) -> bool:
    """3. A held host stays out, and nothing is done to it."""
    return server.subject.hold is not None


def is_paused(controls: Controls) -> bool:
    """3. Only detection goes on."""
    return controls.pause is not None


def fits_the_hour(removed: int, more: int, most: int) -> bool:
    """4. New removals for repair."""
    return removed + more <= most


def fits_the_total(out: int, more: int, most: int) -> bool:
    """4. Hosts that are out, upgrades included."""
    return out + more <= most


def is_tripped(controls: Controls) -> bool:
    """5. No removal and no fix until a person resets the breaker. Nothing in the policy does."""
    return controls.breaker is not None


def nodes_may_drain_themselves(controls: Controls) -> bool:
    """5. By no path."""
    return not is_paused(controls) and not is_tripped(controls)


def is_incident(hosts: Sized, settings: Settings) -> bool:
    """6. So many hosts with one rack, switch or cause are one matter."""
    return len(hosts) >= settings.incident_size


def is_unknown(server: Server) -> bool:
    """7. Such a host is neither drained nor fixed nor resumed, unless it also shows a fault."""
    sighting = server.sighting
    if not sighting.is_reachable or server.is_starting or server.showing(Verdict.UNKNOWN):
        return True
    # A silent BMC only makes a host degraded, but then nobody can say that what the BMC found is gone.
    is_bmc_silent = sighting.has_bmc and sighting.power is None
    return is_bmc_silent and server.has_case and any(fault.check.startswith("bmc_") for fault in server.standing)


def is_rung_used(case: Case, fix: Work) -> bool:
    """8. Each fix is tried once in a case, and never after a stronger one."""
    return bool(attempts.made(case, FIXES[FIXES.index(fix) :]))


def has_rebooted_too_often(server: Server) -> bool:
    """8. Reboots and power cycles also count across cases."""
    since = max(server.now - server.settings.reboot_window, server.subject.history_since)
    cases = [*server.draft.past(server.serial), server.case]
    boots = [boot for case in cases if case.purpose is Purpose.REPAIR for boot in attempts.made(case, attempts.BOOTS)]
    return sum(boot.started_at >= since for boot in boots) >= server.settings.reboot_limit


def is_overdue(case: Case, now: float) -> bool:
    """8. Every stage in progress has a deadline."""
    return case.deadline is not None and now >= case.deadline


def is_under_way(attempt: Attempt, timeout: float, now: float) -> bool:
    """8. Work that was handed out is not handed out again, and is not waited on for ever."""
    return attempt.outcome is Outcome.STARTED and now < attempt.started_at + timeout


def has_settled(server: Server) -> bool:
    """9. A fault that goes by itself still counts for a while."""
    clear_since = server.case.clear_since
    return clear_since is not None and server.now >= clear_since + server.settings.settle_time


def sticks(fault: Finding) -> bool:
    """9. A flap, or a logged event that asks for a ticket, is not repaired by vanishing."""
    is_event = fault.check in _SINCE_BOOT or fault.check.endswith("_log") or fault.code == "flapping"
    return fault.action is Action.TICKET and is_event


def is_repeat_offender(server: Server) -> bool:
    """10. By serial, and since its suspect part was last replaced."""
    since = max(server.now - server.settings.repeat_window, server.subject.history_since)
    earlier = filter(counts_against_its_host, server.draft.past(server.serial))
    return sum(case.opened_at >= since for case in earlier) + 1 >= server.settings.repeat_limit


def counts_against_its_host(case: Case) -> bool:
    """10. What many hosts suffered together is not held against one."""
    return case.purpose is Purpose.REPAIR and case.removed_at is not None and bool(case.faults) and not case.incident


def needs_evidence(case: Case) -> bool:
    """12. The bundle comes before any fix, which would erase it. After two failures the repair goes on without."""
    tried = attempts.of(case, [Work.SAVE_EVIDENCE])
    outcomes = [attempt.outcome for attempt in tried]
    return Outcome.STARTED in outcomes or (Outcome.DONE not in outcomes and len(tried) < 2)
