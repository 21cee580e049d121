"""From the drain to the end of a fix: evidence, idleness, the ladder, and the wait for a boot."""

from __future__ import annotations

from ....module_utils._node.repair.guard import CONTROLLER
from ..._ledger.records import FIXES, Attempt, Entry, Outcome, Stage, Work
from . import attempts, evidence, faults, ladder, removal, requests, retesting, rules
from .handover import hand_over, has_run_out
from .server import Server
from .wording import NOUNS, jobs_to_end

_NOT_BACK = "The host did not come back."
_CHECKS = "checks that can tell"


def prepare(server: Server) -> None:
    if not evidence.save(server):
        server.wait("the support bundle")
    elif why := ladder.why_not_to_fix(server):
        hand_over(server, why, requests.for_fault(server))
    elif _is_confirmed(server):
        _climb(server)
    elif faults.have_passed(server):
        retesting.start(server, "It shows no fault any more.")
    elif faults.is_long_unknown(server):
        hand_over(server, "It cannot be checked, and so is not fixed.", requests.for_silence(server))
    else:
        _wait(server, "the fault to stay away" if server.case.clear_since is not None else _CHECKS)


def follow(server: Server) -> None:
    fix = attempts.of(server.case, FIXES)[-1]
    if fix.outcome is Outcome.REFUSED and fix.detail == CONTROLLER:
        hand_over(server, "It is the machine that Ansible runs on.", requests.by_hand(server, fix.work))
    elif fix.outcome is Outcome.REFUSED:
        # The wait for an idle node goes on, and does not start anew.
        first_refusal = attempts.in_vain(server.case, FIXES)[-1]
        server.move(Stage.DRAINING, first_refusal.started_at + server.settings.drain_timeout - server.now)
    elif fix.work in attempts.BOOTS:
        _follow_boot(server, fix)
    elif fix.outcome is Outcome.FAILED:
        _try_the_next(server)
    elif rules.is_under_way(fix, server.settings.fix_timeout, server.now):
        server.wait(f"the {NOUNS[fix.work]}")
    else:
        retesting.start(server, f"The {NOUNS[fix.work]} is over.")


def _is_confirmed(server: Server) -> bool:
    """Whether the host is known to be faulty now. What it showed an hour ago is no reason for a fix."""
    if not rules.is_fresh(server) or server.is_starting:
        return False
    steps = attempts.made(server.case, attempts.STEPS)
    has_failed = bool(steps) and steps[-1].outcome is Outcome.FAILED
    if not server.sighting.is_reachable and rules.is_unknown(server):
        return has_failed and steps[-1].work in attempts.BOOTS
    has_failed_retest = has_failed and steps[-1].work is Work.RETEST
    return bool(server.faults) or (has_failed_retest and not rules.is_unknown(server))


def _climb(server: Server) -> None:
    fix = ladder.next_fix(server)
    if isinstance(fix, str):
        hand_over(server, fix, requests.for_fault(server))
    elif not rules.is_drained_and_idle(server.node):
        _wait(server, jobs_to_end(server.node.jobs), requests.for_jobs(server))
    elif not rules.is_switched_on(server.settings, fix):
        switch = removal.SWITCH if server.settings.reboot else "heal_reboot"
        _wait(server, f"{switch}, for a {NOUNS[fix]}", requests.by_hand(server, fix))
    elif rules.is_tripped(server.draft.controls):
        _wait(server, removal.BREAKER)
    elif not _is_due(server):
        return
    elif server.draft.can_order(fix):
        server.order(fix, f"Trying a {NOUNS[fix]}, the cheapest fix that is left for {server.case.reason}.")
        server.move(Stage.FIXING, server.settings.fix_timeout)
        server.wait(f"the {NOUNS[fix]}")


def _is_due(server: Server) -> bool:
    """After a refusal, the next try waits for newer checks."""
    refusals = [each for each in attempts.in_vain(server.case, FIXES) if each.outcome is Outcome.REFUSED]
    if not refusals:
        return True
    server.wait(f"the host to accept a {NOUNS[refusals[0].work]}")
    if has_run_out(server, requests.for_jobs(server)):
        return False
    return server.sighting.seen_at > refusals[0].started_at and attempts.may_retry(server.case, FIXES, server.now)


def _follow_boot(server: Server, boot: Attempt) -> None:
    sighting = server.sighting
    is_up = rules.is_fresh(server) and sighting.is_reachable
    has_booted = is_up and (boot.boot_id is None or sighting.boot_id not in (None, boot.boot_id))
    is_overdue = rules.is_overdue(server.case, server.now)
    if has_booted and (is_overdue or not server.is_starting):
        _judge_boot(server, boot)
    elif is_up and not has_booted and boot.outcome is Outcome.FAILED:
        _try_the_next(server)
    elif is_overdue and rules.is_fresh(server):
        detail = "The host has not booted." if is_up else _NOT_BACK
        attempts.end(server.draft, server.case, boot, Outcome.FAILED, detail)
        _try_the_next(server)
    else:
        server.wait("it to finish starting" if has_booted else f"it to come back from the {NOUNS[boot.work]}")
        if rules.is_overdue(server.case, server.now - server.settings.fix_timeout):
            has_run_out(server, requests.for_silence(server))


def _judge_boot(server: Server, boot: Attempt) -> None:
    if server.faults:
        server.note(Entry.RESULT, "still faulty", f"It is back from the {NOUNS[boot.work]}, and still faulty.")
        _try_the_next(server)
    else:
        retesting.start(server, f"It is back from the {NOUNS[boot.work]}.")


def _try_the_next(server: Server) -> None:
    if rules.is_fresh(server) or not server.sighting.is_reachable:
        faults.add(server.draft, server.case, server.faults)
    server.move(Stage.DRAINING, server.settings.drain_timeout)


def _wait(server: Server, waiting_for: str, request: str | None = None) -> None:
    server.wait(waiting_for)
    has_run_out(server, request or requests.for_fault(server))
