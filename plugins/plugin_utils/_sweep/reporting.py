"""End a sweep: print the table, write the files, and sum it up in a result that stays small."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ...module_utils._core.names import host_ranges
from ...module_utils._core.wording import counted
from .._fleet.state_dir import locked
from .._report.files import write_reports
from .._report.report import Report
from .._report.table import table_lines

_MOST_LISTED = 100
_MOST_NAMED_IN_A_FAILURE = 5
_LISTED = ("faulty", "unknown", "degraded")
_NAMES_WIDTH = 70


def show(report: Report) -> None:
    Display().banner("HEALTH")
    Display().display("\n".join(table_lines(report)))


def publish(
    report: Report, directory: Path, is_partial: bool, state_dir: Path, find_out: Callable[[], Collection[str]] = tuple
) -> dict[str, str]:
    """Return the files' paths. The table comes first, so that a full disk does not hide it."""
    show(report)
    with writing_to(directory, state_dir):
        out = find_out()
        paths = {kind: str(path) for kind, path in write_reports(report, directory, out, is_partial).items()}
    lines = [f"{kind + ':':8} {path}" for kind, path in paths.items()]
    if withheld := [name for name in report.hosts_with("healthy", "degraded") if name in out]:
        lines.append(f"Out of service, and so in neither list: {host_ranges(withheld, _NAMES_WIDTH)}.")
    if tested := [host.name for host in report.hosts if host.is_under_test]:
        lines.append(f"Under an acceptance test, and so in neither list: {host_ranges(tested, _NAMES_WIDTH)}.")
    if is_partial:
        lines.append(f"This was a part of the fleet, so the reports in {directory} stay as they were.")
    Display().display("\n".join(["", *lines]))
    return paths


def writing_to(directory: Path, state_dir: Path) -> contextlib.AbstractContextManager[None]:
    """Keeps other runs from writing the reports meanwhile."""
    return locked(state_dir) if directory.is_relative_to(state_dir) else contextlib.nullcontext()


def summary(report: Report) -> dict[str, Any]:
    """It holds no text from a host, which Ansible might take for a template."""
    lists = {f"{verdict}_hosts": report.hosts_with(verdict)[:_MOST_LISTED] for verdict in _LISTED}
    fabric = {"fabric": {"verdict": report.fabric.verdict.value, **report.fabric.counts}} if report.fabric else {}
    return {"counts": dict(report.counts), **lists, **fabric}


def failure(report: Report, fail_on: Sequence[str]) -> str:
    """Why the run is to fail, or nothing."""
    parts = []
    for verdict in (verdict for verdict in _LISTED if verdict in fail_on):
        if names := report.hosts_with(verdict):
            more = ", ..." if len(names) > _MOST_NAMED_IN_A_FAILURE else ""
            parts.append(f"{len(names)} {verdict} ({', '.join(names[:_MOST_NAMED_IN_A_FAILURE])}{more})")
    sentences = [f"The fleet has {' and '.join(parts)}."] if parts else []
    counts = report.fabric.counts if report.fabric else {}
    if found := [
        counted(count, f"{verdict} finding") for verdict, count in counts.items() if count and verdict in fail_on
    ]:
        sentences.append(f"The fabric has {' and '.join(found)}.")
    return " ".join(sentences)
