"""The page that goes to the vendor."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ....module_utils._core.findings import Verdict
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..._accept.levels import TESTS
from ..._accept.records import Run, Server
from ..._accept.report import readings, wording
from ..._accept.report.distributions import Distribution, distributions_of
from ..._accept.report.methods import method_of, options_in_words
from ..._accept.report.serials import accused_parts, doubts_about_serials
from ..._accept.report.sheets import dates_of
from ..frame.frame import render_page
from ..text import utc
from .plots import AXIS, WIDTH, Plot, plot_of
from .register import registers_of

_MOST_IN_FULL = 100
"""Failed servers that get a section of their own. The CSV files have the rest."""
_MOST_PLOTS = 48
_CLASSES = {
    Status.FAILED.value: "faulty",
    Status.NOT_TESTED.value: "unknown",
    Status.PASSED.value: "healthy",
    Status.NOT_APPLICABLE.value: "remark",
}


def accept_page(run: Run) -> str:
    distributions = distributions_of(run.servers)
    failed = [server for server in run.servers if server.status is Status.FAILED]
    plottable = [each for each in distributions if each.values]
    return render_page(
        Path(__file__).parent,
        "Acceptance report",
        run.ended_at or run.started_at,
        data=None,
        root="../../",
        run=run,
        headline=headline_of(run),
        counts=wording.counts_of(run),
        classes=_CLASSES,
        tests=_counts_by_test(run),
        failed=failed[:_MOST_IN_FULL],
        anchors={server.name: f"failed-{number}" for number, server in enumerate(failed[:_MOST_IN_FULL], 1)},
        doubts=doubts_about_serials(run.servers),
        plots=_plots(plottable),
        unplotted=max(len(plottable) - _MOST_PLOTS, 0),
        picture={"width": WIDTH, "axis": AXIS},
        registers=registers_of(run.servers, distributions),
        versions=_versions(run.servers),
        readings=readings,
        wording=wording,
        method_of=method_of,
        options_in_words=options_in_words,
        accused_parts=accused_parts,
        dates_of=dates_of,
        utc=utc,
    )


def headline_of(run: Run) -> str:
    total, passed = len(run.servers), wording.counts_of(run)[Status.PASSED.value]
    if not total:
        return "No servers"
    if run.ended_at is None:
        return f"Unfinished: {passed:,} of {counted(total, 'server')} passed so far"
    said = f"{passed:,} of {counted(total, 'server')} passed"
    if passed == total:
        said = "The server passed" if total == 1 else f"All {total:,} servers passed"
    shared = sum(finding.verdict is not Verdict.HEALTHY for finding in run.findings)
    reservations = [
        f"{counted(len(run.skipped_tests), 'test')} skipped" if run.skipped_tests else "",
        f"{counted(shared, 'finding')} about the whole" if shared else "",
    ]
    return f"{said}, with {' and '.join(filter(None, reservations))}" if any(reservations) else said


def _counts_by_test(run: Run) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {test: Counter() for test in (*TESTS, *run.skipped_tests)}
    for outcome in (outcome for server in run.servers for outcome in server.outcomes):
        counts.setdefault(outcome.test, Counter())[outcome.status.value] += 1
    return {test: own for test, own in counts.items() if own or test in run.skipped_tests}


def _plots(distributions: Sequence[Distribution]) -> list[Plot]:
    """If there are too many, those with outliers stay, and then the largest."""
    ranked = sorted(distributions, key=lambda each: (not each.outliers, -len(each.values)))
    chosen = set(map(id, ranked[:_MOST_PLOTS]))
    return [plot_of(each) for each in distributions if id(each) in chosen]


def _versions(servers: Sequence[Server]) -> dict[str, list[tuple[str, list[str]]]]:
    """By label: each value with its hosts, the commonest first."""
    hosts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for server in servers:
        for label, value in server.details.items():
            hosts[label][value].append(server.name)
    return {label: sorted(values.items(), key=lambda each: -len(each[1])) for label, values in hosts.items()}
