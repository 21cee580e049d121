"""Move the cases of an upgrade. The server policy keeps them drained, and returns those that have passed."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._core.scheduling import NodeState
from ...._ledger.records import Case, Entry, Outcome, Purpose, Stage, Work
from ...orders import Order, Result
from .. import attempts, results, rules
from ..draft import Draft
from ..wording import jobs_to_end
from .batches import Candidate, servers

REASON = "upgrade: "
FAILED = "upgrade.yml to be run again, since its upgrade failed"


def open_cases(draft: Draft) -> dict[str, Case]:
    """By name."""
    return {
        draft.subjects[serial].name: case for serial, case in draft.cases.items() if case.purpose is Purpose.UPGRADE
    }


def is_touched(case: Case) -> bool:
    """Something may have been installed, so nothing else is upgraded until this host has passed."""
    return bool(attempts.of(case, [Work.UPGRADE]))


def is_idle(draft: Draft, name: str) -> bool:
    return rules.is_drained_and_idle(draft.nodes.get(name, NodeState()))


def take_out(draft: Draft, batch: Sequence[Candidate], is_canary: bool, timeout: float) -> None:
    subjects = servers(draft)
    for candidate in batch:
        subject = subjects[candidate.name]
        if degraded := draft.cases.get(subject.serial):
            # Its ticket stays, and a pass gives it a case again afterwards.
            draft.close(degraded, "overtaken by an upgrade", is_news=False)
        case = draft.open(subject, Purpose.UPGRADE, REASON + candidate.target, removed_at=draft.now)
        draft.move(case, Stage.DRAINING, timeout, f"{jobs_to_end()}, and upgrade.yml")
        role = "the canary" if is_canary else "one of a batch"
        draft.note(case, Entry.DECISION, "batch", f"It is {role} for {candidate.target}.")


def start(draft: Draft, case: Case, target: str) -> None:
    """Unlike a fix, this is safe to repeat: the roles read the state first."""
    for attempt in attempts.of(case, [Work.UPGRADE]):
        if attempt.outcome is Outcome.STARTED:
            attempts.end(draft, draft.cases[case.serial], attempt, Outcome.UNKNOWN, "Its run never reported.")
    draft.update(case, reason=REASON + target, faults=())
    draft.move(case, Stage.FIXING, waiting_for="upgrade.yml")
    draft.order(case, Work.UPGRADE, f"Bringing it to {target}.")


def finish(draft: Draft, case: Case, problem: str | None, retest: Result | None) -> str | None:
    """Return why the host has failed. `problem` is what went wrong with the upgrade itself."""
    order = Order(Work.UPGRADE, case.id, case.serial, draft.subjects[case.serial].name, case.reason)
    results.apply_result(draft, case, Result(order, Outcome.FAILED if problem else Outcome.DONE, problem or ""))
    if retest is not None:
        results.apply_result(draft, draft.order(case, Work.RETEST, "Retesting it."), retest)
        # As recorded, since a retest does not fail for what a person has acknowledged.
        recorded = draft.cases[case.serial].attempts[-1]
        if recorded.outcome is not Outcome.DONE:
            verdict = "It failed its retest." if recorded.outcome is Outcome.FAILED else "It could not be retested."
            problem = " ".join(filter(None, [problem, verdict, recorded.detail]))
    if draft.cases[case.serial].stage is Stage.FIXING:
        if problem:
            draft.move(case, Stage.WAITING, waiting_for=FAILED)
        else:
            draft.move(case, Stage.RETURNING, draft.settings.retest_timeout)
    return problem


def leave_to_repair(draft: Draft, case: Case, why: str) -> None:
    draft.update(case, purpose=Purpose.REPAIR)
    if not case.is_held:
        draft.move(case, Stage.RETESTING, draft.settings.retest_timeout)
    draft.note(case, Entry.DECISION, "retesting", f"{why} It is left to heal.yml.", is_news=True)
