"""The table that `health.yml` prints."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...module_utils._core.findings import Action
from ...module_utils._core.names import host_ranges
from ...module_utils._core.wording import counted
from .fabric_state import FabricState
from .hosts import OTHER_SETTINGS, SWEEP, Host
from .outliers import Outlier
from .problems import Problem
from .report import Report
from .text import printable

WIDTH = 120
MOST_PROBLEMS = 15
MOST_OUTLIERS = 6
_MOST_LINES_IN_ROW = 3
_MOST_VALUES = 3
_HOSTS_WIDTH = 28
_LONGEST_HOSTS = 44
_LONGEST_VALUE = 60
_GAP = "  "

_Row = tuple[str, ...]


def table_lines(report: Report) -> list[str]:
    return [
        *_problem_lines(report.problems),
        *_fabric_lines(report.fabric),
        *_outlier_lines(report.outliers),
        *_settings_lines(report.hosts),
        _closing_line(report),
    ]


def _problem_lines(problems: Sequence[Problem]) -> list[str]:
    if not problems:
        return []
    rows = [_problem_row(problem) for problem in problems[:MOST_PROBLEMS]]
    lines = columns([("VERDICT", "ACTION", "N", "HOSTS", "PROBLEM"), *rows])
    if others := problems[MOST_PROBLEMS:]:
        hosts = {name for problem in others for name in problem.hosts}
        lines.append(f"... and {counted(len(others), 'more problem')} on {counted(len(hosts), 'host')}.")
    return [*lines, ""]


def _problem_row(problem: Problem) -> _Row:
    action = _action_cell(problem.action)
    return problem.verdict.value, action, *_host_cells(problem.hosts), f"[{problem.title}] {problem.message}"


def _fabric_lines(fabric: FabricState | None) -> list[str]:
    if fabric is None:
        return []
    findings = [found.finding for found in fabric.own]
    rows = [
        (finding.verdict.value, _action_cell(finding.action), f"[{finding.check}: {finding.code}] {finding.message}")
        for finding in findings[:MOST_PROBLEMS]
    ]
    lines = columns([("VERDICT", "ACTION", "IN THE FABRIC"), *rows]) if rows else []
    if others := findings[MOST_PROBLEMS:]:
        lines.append(f"... and {counted(len(others), 'more finding')}.")
    return [*lines, *columns([(f"Fabric: {fabric.verdict.value}.", fabric.section.headline)]), ""]


def _action_cell(action: Action) -> str:
    return "-" if action is Action.NONE else action.value


def _outlier_lines(outliers: Sequence[Outlier]) -> list[str]:
    if not outliers:
        return []
    rows = [_outlier_row(outlier) for outlier in outliers[:MOST_OUTLIERS]]
    lines = columns([("DIFFERS IN", "N", "HOSTS", "VALUE"), *rows])
    if others := outliers[MOST_OUTLIERS:]:
        lines.append(f"... and {counted(len(others), 'more difference')}.")
    return [*lines, ""]


def _outlier_row(outlier: Outlier) -> _Row:
    briefs = {value: printable(brief, _LONGEST_VALUE) for value, brief in outlier.briefs.items()}
    values = [f"{briefs[value]} on {len(names)}" for value, names in outlier.values.items()]
    if len(values) > _MOST_VALUES:
        values[_MOST_VALUES:] = [counted(len(values) - _MOST_VALUES, "more value")]
    if outlier.majority is None:
        return outlier.fact, "-", "-", f"split, with no majority: {'; '.join(values)}"

    theirs = briefs[next(iter(outlier.values))] if len(values) == 1 else "; ".join(values)
    usual = f"{outlier.agreeing} like hosts: {briefs[outlier.majority]}"
    return outlier.fact, *_host_cells(outlier.hosts), f"{theirs} ({usual})"


def _settings_lines(hosts: Sequence[Host]) -> list[str]:
    """The one notice that is shown, since the operator would take the verdicts for those of the inventory."""
    by_message = defaultdict(list)
    for host in hosts:
        for finding in host.findings:
            if (finding.check, finding.code) == (SWEEP, OTHER_SETTINGS):
                by_message[finding.message].append(host.name)
    rows = [(*_host_cells(names), message) for message, names in by_message.items()]
    return [*columns([("N", "HOSTS", "SETTINGS"), *rows[:_MOST_VALUES]]), ""] if rows else []


def _host_cells(names: Sequence[str]) -> tuple[str, str]:
    return str(len(names)), printable(host_ranges(names, _HOSTS_WIDTH), _LONGEST_HOSTS)


def _closing_line(report: Report) -> str:
    if not report.hosts:
        return "No hosts."
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in report.counts.items() if count)
    return f"{counted(len(report.hosts), 'host')}: {counts}."


def columns(rows: Sequence[_Row]) -> list[str]:
    """The last cell of each row is made printable, and wrapped."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)]
    return [line for row in rows for line in _wrapped(row, widths)]


def _wrapped(row: _Row, widths: Sequence[int]) -> Iterator[str]:
    start = "".join(cell.ljust(width) + _GAP for cell, width in zip(row, widths))
    room = WIDTH - len(start)
    text = " ".join(printable(row[-1], WIDTH * _MOST_LINES_IN_ROW).split())
    for line in textwrap.wrap(text, room, max_lines=_MOST_LINES_IN_ROW, placeholder=" ...", break_on_hyphens=False):
        yield start + line
        start = " " * len(start)
