"""Phrases that the table, the page and the ledger share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from ....module_utils._core.findings import Action, Finding, Verdict, worst_first
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..records import Outcome, Run, Server

RESULTS = (Status.FAILED, Status.NOT_TESTED, Status.PASSED)
"""What a server can be, worst first."""


def counts_of(run: Run) -> dict[str, int]:
    counts = Counter(server.status for server in run.servers)
    return {status.value: counts[status] for status in RESULTS}


def counts_in_words(run: Run) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in counts_of(run).items() if count)
    return f"{counted(len(run.servers), 'server')}, {counts}" if counts else "no servers"


def causes(outcome: Outcome) -> list[Finding]:
    """The findings for which a test failed, or was not tested."""
    verdict = {Status.FAILED: Verdict.FAULTY, Status.NOT_TESTED: Verdict.UNKNOWN}.get(outcome.status)
    return worst_first(finding for finding in outcome.findings if finding.verdict is verdict)


def is_configuration(finding: Finding) -> bool:
    return finding.action is Action.FIX_CONFIG


def reason_for(outcome: Outcome) -> str:
    return next((finding.message for finding in causes(outcome)), "No reason was recorded.")


def untested_groups(servers: Iterable[Server]) -> list[tuple[tuple[str, ...], str, list[str]]]:
    """Tests, their one reason, and the hosts that share both. The largest group is first."""
    hosts = defaultdict(list)
    for server in servers:
        tests = defaultdict(list)
        for outcome in server.outcomes:
            if outcome.status is Status.NOT_TESTED:
                tests[reason_for(outcome)].append(outcome.test)
        if not tests and server.status is Status.NOT_TESTED:
            tests["No test of this run applies to it."] = []
        for reason, names in tests.items():
            hosts[tuple(names), reason].append(server.name)
    return sorted(((tests, reason, names) for (tests, reason), names in hosts.items()), key=lambda each: -len(each[2]))


def remark_groups(servers: Iterable[Server]) -> list[tuple[Finding, list[str]]]:
    """What needs attention and fails no test: an example of each kind, and its hosts, starting with the example's."""
    groups: dict[tuple[str, str], tuple[Finding, dict[str, None]]] = {}
    for server in servers:
        for finding in (each for outcome in server.outcomes for each in outcome.findings):
            if finding.verdict is Verdict.DEGRADED:
                groups.setdefault((finding.check, finding.code), (finding, {}))[1][server.name] = None
    return [(example, list(names)) for example, names in groups.values()]
