"""Run the checks on one BMC's readings, and apply the site's rules."""

from __future__ import annotations

from ...module_utils._core.errors import explain
from ...module_utils._node.health.check import Problem
from ...module_utils._node.health.engine import COULD_NOT_RUN
from ...module_utils._node.health.memory import Memory
from ...module_utils._node.health.result import Health
from ...module_utils._node.health.rulings import record_problem
from ...module_utils._node.health.settings import Settings
from .._report.same_fault import covers, subject_of
from .catalog import CHECKS
from .check import Case
from .faults import EVENTS, FAULTS, UNEXPLAINED, problem_of
from .history import History

_Found = list[tuple[str, Problem]]


def judge(case: Case) -> Health:
    health = Health({check.name: check.title for check in CHECKS})
    found: _Found = []
    for check in CHECKS:
        if check.name in case.settings.skip_checks:
            health.skipped.append(check.name)
            continue
        try:
            for problem in check.judge(case):
                _add(found, check.name, problem)
        except Exception as error:
            health.could_not_run[check.name] = explain(error)
            found.append((check.name, COULD_NOT_RUN.at("node", explain(error))))
        else:
            health.ran.append(check.name)
    return _ruled(health, _without_the_explained(found), case.settings, case.now)


def judge_unanswered(reason: str, history: History, settings: Settings, now: float) -> Health:
    """A fatal error that was seen earlier is not mended by the BMC falling silent."""
    health = Health({check.name: check.title for check in CHECKS})
    health.skipped = [check.name for check in CHECKS if check.name in settings.skip_checks]
    health.could_not_run = {check.name: reason for check in CHECKS if check.name not in health.skipped}
    found = [(name, COULD_NOT_RUN.at("node", reason)) for name in health.could_not_run]
    for event in [] if EVENTS.name in health.skipped else reversed(history.events):
        _add(found, EVENTS.name, problem_of(event))
    return _ruled(health, found, settings, now)


def _add(found: _Found, check: str, problem: Problem) -> None:
    """A fault or an event is evidence for the finding that is about the same thing, if there is one."""
    subject = subject_of(check, problem.symptom.code) if check in (FAULTS.name, EVENTS.name) else None
    for place, (other_check, other) in enumerate(found if subject else []):
        is_about_the_same = subject == subject_of(other_check, other.symptom.code)
        if is_about_the_same and covers(other.symptom, problem.symptom):
            lines = [line for line in [*other.evidence, problem.message] if line != other.message]
            found[place] = other_check, other.symptom.at(other.component, other.message, dict.fromkeys(lines))
            return
    found.append((check, problem))


def _without_the_explained(found: _Found) -> _Found:
    others = [(check, problem) for check, problem in found if problem.symptom is not UNEXPLAINED]
    is_explained = any(covers(problem.symptom, UNEXPLAINED) for _, problem in others)
    return others if is_explained else found


def _ruled(health: Health, found: _Found, settings: Settings, now: float) -> Health:
    for check, problem in found:
        record_problem(health, check, problem, settings, Memory(now))
    return health
