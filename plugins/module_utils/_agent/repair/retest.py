"""Decide whether a host may return to service."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core import suspicions
from ..._core.findings import Action, Finding, Verdict, worst_first
from ..._node import systemd
from ..._node.accept.results import Result, Status
from ..._node.busy import work_on
from ..._node.health.registry import CHECKS
from ..._node.health.result import Health
from ..._node.reboot_reasons import reboot_reasons
from ..._node.repair.gpu_reset import STOPPED_SERVICES, UNFINISHED_RESET
from ..arguments import DEFAULT_VALIDITY_SECONDS
from ..published import metrics_file, published_if_any, validity_of
from ..publishing import Publisher
from .errand import DONE, FAILED, UNKNOWN, Errand, Reply
from .load import WHOLE_LOAD, Load, StillRunningError
from .probation import probation_of

_WAYS_OUT = (
    " If a tool is missing, the role gpufleet.cluster.acceptance installs it. To do without that tool, put {tests} in"
    " accept_skip_tests, or set accept_on_retest to false."
)
_LONGEST_CAUSE = 300
_AFTER_A_RESET = {
    UNFINISHED_RESET: Finding(
        "fabric_manager",
        "unfinished reset",
        "nvidia-fabricmanager",
        Verdict.FAULTY,
        Action.REBOOT,
        "Fabric Manager was restarted for a GPU reset that did not succeed, so NVLS fails until a reboot",
    ),
    STOPPED_SERVICES: Finding(
        "services",
        "unfinished reset",
        "node",
        Verdict.FAULTY,
        Action.REBOOT,
        "A GPU reset has stopped services, and has not started them all again",
    ),
}


def retest(errand: Errand) -> Reply:
    """The cheap hurdles come first, and only a host that clears them all gets any load."""
    if errand.system.has_program("systemctl") and not systemd.has_finished_booting(errand.system):
        return Reply(UNKNOWN, "It has not finished booting.")
    load = Load(errand, errand.load) if errand.load and not errand.is_dry_run else None
    try:
        if load:
            # The checks could take what an earlier retest has started for a fault.
            load.await_the_end()
        reply = _at_rest(errand)
        if load and reply.health and reply.outcome == DONE:
            return _under_load(errand, load, reply.health)
    except StillRunningError as progress:
        return Reply(UNKNOWN, str(progress))
    if load and reply.outcome == FAILED:
        load.forget()
    return reply


def _at_rest(errand: Errand) -> Reply:
    probation = None if errand.is_dry_run else probation_of(errand)
    health = _check_and_publish(errand)
    health.findings.extend(_AFTER_A_RESET[each] for each in reboot_reasons(errand.system) if each in _AFTER_A_RESET)
    if probation:
        # As findings, so that they still count where a person has acknowledged another fault.
        health.findings = probation.judge(health.findings, errand.probation)
    return _still_starting(health) or _not_fit(health) or Reply(DONE, _state_of(health), health)


def _under_load(errand: Errand, load: Load, health: Health) -> Reply:
    # A hold that is released need not have waited for the job, and then nothing was done to the host.
    if errand.repaired_at is not None and not errand.faults and (work := work_on(errand.system)):
        return Reply(DONE, f"{_state_of(health)} It got no load, since it is busy: {work}.", health)
    results = load.results(health)
    found = [finding for result in results for finding in result.findings]
    health.findings += [finding for finding in found if finding not in health.findings]
    passed = tuple(result.test for result in results if result.status is Status.PASSED)
    if failed := [result for result in results if result.status is Status.FAILED]:
        return Reply(FAILED, f"It failed under load. {_first_of(failed)}", health, passed_tests=passed)
    if unclear := [result for result in results if result.status is Status.NOT_TESTED]:
        # One that a job or a reboot has kept from running needs no more than another try.
        untested = () if load.was_prevented else tuple(result.test for result in unclear)
        advice = _WAYS_OUT.format(tests=", ".join(untested)) if untested else ""
        detail = f"It could not be tested under load. {_first_of(unclear)}{advice}"
        return Reply(UNKNOWN, detail, health, passed_tests=passed, untested=untested)
    suspicions.clear_suspicions(errand.system.path(suspicions.DIRECTORY))
    health.findings = [finding for finding in health.findings if finding.check != suspicions.CHECK]
    return Reply(DONE, f"{_state_of(health)} Under load it passed {', '.join(passed)}.", health, passed_tests=passed)


def _state_of(health: Health) -> str:
    return f"It is {health.verdict.value}: {_sentence(health.summary)}"


def _first_of(results: Sequence[Result]) -> str:
    message = _sentence(worst_first(results[0].findings)[0].message[:_LONGEST_CAUSE])
    return message if results[0].test == WHOLE_LOAD else f"{results[0].test}: {message}"


def _check_and_publish(errand: Errand) -> Health:
    """Unpublished, the prolog would refuse the node for the fault that was just repaired."""
    if errand.is_dry_run or not errand.is_installed:
        return errand.check(reuses_answers=False)[0]
    old = published_if_any(errand.system)
    validity = max(DEFAULT_VALIDITY_SECONDS, validity_of(old) if old else 0)
    metrics = old.get("metrics_file") if old else metrics_file(errand.system, None)
    document = Publisher(errand.system, lambda: errand.settings, metrics).publish_pass(validity, reuses_answers=False)
    return Health.from_dict(document, {check.name: check.title for check in CHECKS})


def _still_starting(health: Health) -> Reply | None:
    starting = next((finding for finding in health.findings if finding.code == "starting"), None)
    return None if starting is None else Reply(UNKNOWN, _sentence(starting.message), health)


def _not_fit(health: Health) -> Reply | None:
    outcome = {Verdict.FAULTY: FAILED, Verdict.UNKNOWN: UNKNOWN}.get(health.verdict)
    return None if outcome is None else Reply(outcome, _sentence(health.summary), health)


def _sentence(text: str) -> str:
    return f"{text.rstrip('.')}."
