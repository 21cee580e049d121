"""Write the reports' files."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from ...module_utils._core.errors import FleetError
from ...module_utils._core.files import write_atomically
from .._monitoring.sweep_metrics import sweep_metrics
from .absent_page.page import fill_in_absent_pages
from .health_page.page import health_page
from .json_report import json_report
from .lists import list_files, lists_of
from .report import Report

PARTIAL = "partial"


def write_reports(
    report: Report, directory: Path, out: Collection[str] = (), is_partial: bool = False
) -> dict[str, Path]:
    """`out` are hosts that stay off the lists, whatever their verdict."""
    free = {host.name: host.verdict for host in report.hosts if host.name not in out and not host.is_under_test}
    # The lists come first: a scheduler may act on them, so a full disk should spoil them last.
    contents = {
        **list_files(lists_of(free)),
        "json": ("health.json", json.dumps(json_report(report)) + "\n"),
        "html": ("health.html", health_page(report, "../" if is_partial else "")),
        "metrics": ("health.prom", sweep_metrics(report)),
    }
    # A scheduler that reads the list of healthy hosts must not lose the rest of the fleet to a --limit.
    paths = write_files(contents, directory / PARTIAL if is_partial else directory)
    fill_in_absent_pages(directory)
    return paths


def write_page(contents: Mapping[str, tuple[str, str]], directory: Path) -> dict[str, Path]:
    """For files among which is one of the report's pages."""
    paths = write_files(contents, directory)
    fill_in_absent_pages(directory)
    return paths


def write_files(contents: Mapping[str, tuple[str, str]], directory: Path) -> dict[str, Path]:
    """`contents` has each kind's file name and text."""
    for name, content in contents.values():
        try:
            write_atomically(directory / name, content.encode(errors="replace"))
        except OSError as error:
            raise FleetError(
                f"{directory / name} cannot be written: {error.strerror}. Mend that, or choose another directory."
            ) from None
    return {kind: directory / name for kind, (name, _) in contents.items()}
