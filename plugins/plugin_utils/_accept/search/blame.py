"""The words for what is no one server's fault, and for a server on which nothing was decided."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from ....module_utils._core.findings import Action, Finding, Verdict
from ....module_utils._core.names import host_ranges, some_of
from ....module_utils._core.wording import counted
from ..judging.outcomes import NAMES_WIDTH
from .progress import Cohort
from .samples import NODE, Grade, Sample

_MOST_EVIDENCE = 8
_SHARED = "Look at what they share: the switches (fabric.yml), NCCL's settings, and the limits in the profile."

MOST_FAIL = "most teams fail"

NOT_OVER = "The search for the culprit has not ended. Run accept.yml again to go on with it."
NO_PARTNER = "There was no other server of its profile to test it with. Run accept.yml on two or more."
GONE = "It left the run before it was proven. Run accept.yml on it again, with a few servers that have passed."
MOST_FAILED = "Most teams failed, so the fabric or the configuration is the likelier cause. Mend that, and test again."
SHARED = "Its neighbours fail alike, so a switch or its uplinks are the likelier cause. Mend that, and test again."
UNSETTLED = "Its team failed, and the culprit could not be told. Test it again with three servers that have passed."
INTERMITTENT = "It failed with several sound partners, but not every time. Look at its cables, and test it again."


def no_result(samples: Sequence[Sample]) -> str:
    return f"No result in {counted(len(samples), 'attempt')}. {samples[-1].trouble}"


def evidence_of(samples: Iterable[Sample]) -> list[str]:
    return list(dict.fromkeys(map(str, samples)))[-_MOST_EVIDENCE:]


def most_fail(cohort: Cohort, failures: Sequence[Sample], total: int, lanes: Collection[str] = (NODE,)) -> Finding:
    count, size = len({id(each.trial) for each in failures}), len(failures[0].trial.members)
    teams = "pairs" if size == 2 else f"groups of {size}"
    where = "" if NODE in lanes else f" on {some_of(lanes, 8)}"
    if all(each.grade is Grade.BLANK for each in failures):
        message = f"{count} of {total} {teams} gave no result. For one: {failures[0].trouble}"
        return _of_the_fleet(cohort, "teams not tested", Verdict.UNKNOWN, message, failures)
    example = next(each for each in failures if each.failed).trouble
    message = f"{count} of {total} {teams} failed{where}, so no server is accused. For one: {example} {_SHARED}"
    return _of_the_fleet(cohort, MOST_FAIL, Verdict.FAULTY, message, failures)


def most_are_guilty(cohort: Cohort, hosts: Collection[str], failures: Sequence[Sample]) -> Finding:
    message = (
        f"{len(hosts)} of {len(cohort.racks)} servers fail, so none is accused: {host_ranges(hosts, NAMES_WIDTH)}. "
        f"For one: {failures[0].trouble} {_SHARED}"
    )
    return _of_the_fleet(cohort, MOST_FAIL, Verdict.FAULTY, message, failures)


def unsettled(cohort: Cohort, hosts: Collection[str], failures: Sequence[Sample]) -> Finding:
    message = (
        f"Teams of {host_ranges(hosts, NAMES_WIDTH)} failed, and no trial could tell which server or link is the "
        f"cause. For one: {failures[-1].trouble} Test them again with servers that have passed."
    )
    verdict = Verdict.FAULTY if any(each.grade is Grade.BAD for each in failures) else Verdict.UNKNOWN
    return _of_the_fleet(cohort, "culprit not found", verdict, message, failures)


def neighbours_fail(
    cohort: Cohort, hosts: Collection[str], lanes: Collection[str], failures: Sequence[Sample]
) -> Finding:
    where = "" if NODE in lanes else f" on {some_of(lanes, 8)}"
    message = (
        f"The neighbours {host_ranges(hosts, NAMES_WIDTH)} all fail{where} with sound servers, so none is accused. "
        f"For one: {failures[-1].trouble} Look at their switch and its uplinks, with fabric.yml."
    )
    component = _racks_of(cohort, hosts) or host_ranges(hosts, 40)
    return Finding(
        cohort.test, "neighbours fail", component, Verdict.FAULTY, Action.TICKET, message, evidence_of(failures)
    )


def bad_path(cohort: Cohort, failures: Sequence[Sample]) -> Finding:
    hosts = failures[0].trial.members
    lanes = {component for each in failures for _, component in each.parts} - {NODE}
    racks = _racks_of(cohort, hosts)
    where = (f" on {some_of(lanes, 8)}" if lanes else "") + (f" ({racks})" if racks else "")
    message = (
        f"{host_ranges(hosts, NAMES_WIDTH)} fail together{where}, and each is sound in other company. "
        f"{failures[-1].trouble} A link between switches is the likely cause. The fabric's burn-in can name it."
    )
    component = host_ranges(hosts, 40)
    return Finding(cohort.test, "bad path", component, Verdict.FAULTY, Action.TICKET, message, evidence_of(failures))


def did_not_repeat(cohort: Cohort, failures: Sequence[Sample]) -> Finding:
    hosts = failures[0].trial.members
    message = (
        f"{host_ranges(hosts, NAMES_WIDTH)} failed together once, and each has passed since. "
        f"{failures[-1].trouble} Watch these servers and the links between them."
    )
    component = host_ranges(hosts, 40)
    return Finding(
        cohort.test, "did not repeat", component, Verdict.DEGRADED, Action.WATCH, message, evidence_of(failures)
    )


def _racks_of(cohort: Cohort, hosts: Iterable[str]) -> str:
    racks = {rack for host in hosts if (rack := cohort.racks[host])}
    return f"rack{'s' if len(racks) > 1 else ''} {some_of(racks)}" if racks else ""


def _of_the_fleet(cohort: Cohort, code: str, verdict: Verdict, message: str, samples: Sequence[Sample]) -> Finding:
    component = cohort.model.profile_name or "fleet"
    return Finding(cohort.test, code, component, verdict, Action.FIX_CONFIG, message, evidence_of(samples))
