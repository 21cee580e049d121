"""Fold the findings of many hosts into the few problems that they share."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...module_utils._core.findings import Action, Finding, Verdict
from ...module_utils._core.wording import counted
from ...module_utils._node.health.engine import COULD_NOT_RUN
from ...module_utils._node.health.settings import OUT_OF_BAND_CHECKS
from .hosts import SWEEP, Host

_DIGITS = re.compile(r"[0-9]+")
# A shorter text may be part of another by chance.
_SHORTEST_CAUSE = 16


@dataclass(frozen=True)
class Problem:
    verdict: Verdict
    action: Action
    code: str
    checks: list[str]
    """One, unless a single cause kept several from running."""
    hosts: list[str]
    messages: dict[str, list[str]]
    """Each wording, with the hosts that gave it. The commonest comes first."""

    @property
    def title(self) -> str:
        if self.checks == [SWEEP]:
            return self.code
        if self.code == COULD_NOT_RUN.code:
            noun = "BMC check" if set(self.checks) <= set(OUT_OF_BAND_CHECKS) else "check"
            return f"{self.checks[0] if len(self.checks) == 1 else counted(len(self.checks), noun)} {self.code}"
        return f"{self.checks[0]}: {self.code}"

    @property
    def message(self) -> str:
        """One host's numbers are never passed off as everyone's."""
        message, hosts = next(iter(self.messages.items()))
        if len(hosts) < len(self.hosts):
            return f"e.g. on {hosts[0]}: {message}"
        return message if len(self.messages) == 1 else f"{message} (and {len(self.messages) - 1} more)"


def fold_problems(hosts: Sequence[Host]) -> list[Problem]:
    """Worst first. Hosts that need different actions are kept apart, even under one check and code."""
    alike: dict[tuple[object, ...], list[tuple[str, Finding]]] = defaultdict(list)
    for host in hosts:
        for finding in _telling(host.findings):
            subject = _DIGITS.sub("0", finding.message) if could_not_run(finding) else finding.check
            alike[finding.verdict, finding.action, finding.code, subject].append((host.name, finding))
    return sorted(map(_problem, alike.values()), key=_rank)


def could_not_run(finding: Finding) -> bool:
    """An out-of-band check that could not run only degrades a host that has checked itself."""
    is_unknown = finding.verdict is Verdict.UNKNOWN or finding.check in OUT_OF_BAND_CHECKS
    return finding.code == COULD_NOT_RUN.code and is_unknown


def _telling(findings: Sequence[Finding]) -> list[Finding]:
    """Without notices, and without checks that could not run because of a fault that is reported anyway."""
    faults = [finding for finding in findings if finding.verdict is Verdict.FAULTY]
    said = {text for fault in faults for text in (fault.message, *fault.evidence) if len(text) >= _SHORTEST_CAUSE}
    causes = {finding.message for finding in findings if could_not_run(finding)}
    explained = {cause for cause in causes if any(text in cause for text in said)}
    return [
        finding
        for finding in findings
        if finding.verdict is not Verdict.HEALTHY and not (could_not_run(finding) and finding.message in explained)
    ]


def _problem(found: list[tuple[str, Finding]]) -> Problem:
    by_message = defaultdict(list)
    for name, finding in found:
        by_message[finding.message].append(name)
    messages = [(message, _distinct(names)) for message, names in by_message.items()]
    first = found[0][1]
    return Problem(
        verdict=first.verdict,
        action=first.action,
        code=first.code,
        checks=sorted({finding.check for _, finding in found}),
        hosts=_distinct(name for name, _ in found),
        messages=dict(sorted(messages, key=lambda entry: -len(entry[1]))),
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _rank(problem: Problem) -> tuple[int, int, int, str]:
    verdict, action = list(Verdict).index(problem.verdict), list(Action).index(problem.action)
    return -verdict, -len(problem.hosts), -action, problem.title
