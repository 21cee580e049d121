"""The way back: a retest, and then a return or another round."""

from __future__ import annotations

from ....module_utils._core.durations import MINUTE
from ....module_utils._core.findings import Verdict
from ....module_utils._node.repair.load import UNDER_LOAD
from ..._ledger.records import FIXES, Attempt, Case, Entry, Outcome, Purpose, Stage, Work
from . import acceptance, attempts, faults, parts, removal, requests, rules, tickets
from .draft import Draft
from .handover import hand_over, has_run_out
from .links.hosts import awaited_link
from .server import Server
from .wording import NOUNS, described, headline, jobs_to_end, waits_for_jobs

_ENDINGS = {Purpose.HOLD: "released", Purpose.UPGRADE: "upgraded"}


def start(server: Server, why: str) -> None:
    server.note(Entry.DECISION, "retesting", f"{why} It returns if it passes a retest.")
    server.move(Stage.RETESTING, server.settings.retest_timeout)


def test(server: Server) -> None:
    retests = attempts.of(server.case, [Work.RETEST])[server.case.retests_before :]
    last = retests[-1] if retests else None
    if last is None or last.outcome in (Outcome.REFUSED, Outcome.UNKNOWN):
        _order(server, last)
    elif last.outcome is Outcome.FAILED:
        _fail(server, last.detail or "It failed its retest.")
    elif last.outcome is Outcome.DONE:
        _confirm(server)
    elif rules.is_under_way(last, server.settings.retest_timeout, server.now):
        server.wait("the retest")
    else:
        # A retest does no harm twice, so one that a killed run has lost is tried again.
        attempts.end(server.draft, server.case, last, Outcome.UNKNOWN, "The run that began it never reported.")
        if len(retests) == 1:
            server.update(deadline=server.now + server.settings.retest_timeout)


def give_back(server: Server) -> None:
    if not _is_well(server):
        return
    if not rules.is_switched_on(server.settings, Work.RESUME):
        _wait(server, removal.SWITCH)
        return
    server.wait("the scheduler to resume it")
    if attempts.in_vain(server.case, [Work.RESUME]) and has_run_out(server, requests.for_scheduler(server)):
        return
    if attempts.may_retry(server.case, [Work.RESUME], server.now, MINUTE):
        server.order(Work.RESUME, "Resuming it, as it has passed its retest.")


def close_returned(draft: Draft, case: Case) -> None:
    acceptance.retire(draft, case)
    subject = draft.subjects[case.serial]
    text = f"{subject.name} has passed its retest, and is back in service."
    if case.faults and case.faults[0].verdict is Verdict.DEGRADED:
        # A retest passes with a dead supply, so that ticket stays.
        tickets.comment(draft, case, text)
    else:
        tickets.withdraw(draft, case, text)
    has_passed_since = any(each.passed_at for each in subject.failed_tests)
    draft.close(case, "passed acceptance" if has_passed_since else _ending(case))


def _order(server: Server, last: Attempt | None) -> None:
    if waits_for_jobs(server.case) and not server.node.jobs:
        server.update(deadline=server.now + server.settings.retest_timeout)
    if not rules.is_switched_on(server.settings, Work.RETEST):
        _wait(server, removal.SWITCH)
    elif link := awaited_link(server):
        server.wait("its link's trial")
        if rules.is_overdue(server.case, server.now - server.settings.link_probation):
            has_run_out(server, requests.for_link(server, link))
    elif last and server.node.jobs:
        # Not before one retest, since the checks alone may settle it.
        _wait_for_jobs(server)
    elif rules.is_unknown(server) and not (server.faults and server.sighting.is_reachable and not server.is_starting):
        _wait(server, "it to be powered on" if server.sighting.power == "off" else "checks that can tell")
    else:
        server.wait("a retest that can tell" if last else "the retest")
        # The deadline may have passed in a pause, and a host that can be tested gets its chance.
        if last and not _has_left_a_load(server, last) and has_run_out(server, requests.for_silence(server)):
            return
        is_newer = last is None or server.sighting.seen_at > last.started_at
        if is_newer and rules.is_fresh(server) and attempts.may_retry(server.case, [Work.RETEST], server.now):
            server.order(Work.RETEST, "Retesting it.")


def _wait_for_jobs(server: Server) -> None:
    """No load runs beside a job, which gets as long as before a fix."""
    if not _fails_by_its_faults(server):
        server.update(deadline=server.case.since + server.settings.drain_timeout)
        server.wait(jobs_to_end(server.node.jobs))
        has_run_out(server, requests.for_jobs_before_a_retest(server))


def _has_left_a_load(server: Server, retest: Attempt) -> bool:
    """One that began in time has its result fetched, however late the next pass comes."""
    return retest.detail.startswith(UNDER_LOAD) and not rules.is_overdue(server.case, retest.started_at)


def _confirm(server: Server) -> None:
    if _is_well(server):
        _compare_parts(server, has_passed=True)
        server.move(Stage.RETURNING, server.settings.retest_timeout)


def _is_well(server: Server) -> bool:
    """The retest runs on the host. Its BMC and its switches have their say here."""
    if _fails_by_its_faults(server):
        return False
    if server.faults or rules.is_unknown(server):
        _wait(server, "checks that confirm the retest")
        return False
    return True


def _fails_by_its_faults(server: Server) -> bool:
    if not (server.faults and rules.is_fresh(server)):
        return False
    faults.add(server.draft, server.case, server.faults)
    _fail(server, f"{described(server.faults)}.")
    return True


def _fail(server: Server, seen: str) -> None:
    case = server.case
    if case.ticket or case.purpose is Purpose.UPGRADE:
        _compare_parts(server, has_passed=False)
        tickets.reopen(server.draft, case, requests.still_there(server, seen))
        hand_over(server, f"It failed its retest. {seen}", case.request or requests.for_fault(server))
        return
    if case.purpose is not Purpose.REPAIR and case.faults:
        server.update(reason=headline(case.faults))
    server.update(purpose=Purpose.REPAIR, request="")
    server.move(Stage.DRAINING, server.settings.drain_timeout)


def _compare_parts(server: Server, has_passed: bool) -> None:
    case = server.case
    if case.request and case.repaired_at is not None and not case.incident:
        parts.compare(server, has_passed)


def _wait(server: Server, waiting_for: str) -> None:
    server.wait(waiting_for)
    has_run_out(server, requests.for_return(server) if waiting_for == removal.SWITCH else requests.for_silence(server))


def _ending(case: Case) -> str:
    fixes = attempts.made(case, FIXES)
    if case.purpose is Purpose.VERIFICATION:
        return _ending_of_a_verification(case)
    if case.purpose in _ENDINGS:
        return _ENDINGS[case.purpose]
    if fixes and fixes[-1].started_at > (case.repaired_at or 0):
        return f"healed by {NOUNS[fixes[-1].work]}"
    if case.repaired_at is None:
        return "passed by itself"
    return "repaired by a person" if case.ticket else "released"


def _ending_of_a_verification(case: Case) -> str:
    passed = [retest for retest in attempts.of(case, [Work.RETEST]) if retest.outcome is Outcome.DONE]
    if any(retest.passed_tests for retest in passed):
        return "cleared of a job's suspicion"
    return f"not {'tested under load' if passed else 'retested'}, so the suspicion stays"
