"""The page on which an operator sees the bad nodes and reads why."""

from __future__ import annotations

from pathlib import Path

from ....module_utils._core.wording import counted
from ..fabric_picture.picture import PICTURE, fabric_picture
from ..frame.frame import render_page
from ..report import Report
from .details import page_data
from .racks import arrange, short_label

_MOST_HOSTS_FOR_TILES = {"roomy": 32, "medium": 192}
_MOST_OF_THE_FABRIC = 100


def health_page(report: Report, root: str = "") -> str:
    return render_page(
        Path(__file__).parent,
        "Fleet health",
        report.time,
        page_data(report),
        parts=[PICTURE] if report.fabric else [],
        root=root,
        report=report,
        picture=_picture(report),
        most_of_the_fabric=_MOST_OF_THE_FABRIC,
        headline=_headline(report),
        racks=arrange(report.hosts),
        tiles=next((size for size, most in _MOST_HOSTS_FOR_TILES.items() if len(report.hosts) <= most), "dense"),
        short_label=short_label,
        places={host.name: place for place, host in enumerate(report.hosts)},
        worst_problem={name: problem.title for problem in reversed(report.problems) for name in problem.hosts},
        differing={name for outlier in report.outliers for name in outlier.hosts},
    )


def _picture(report: Report) -> str:
    """The fabric's own findings come first, so that their numbers are those in the list."""
    state = report.fabric
    if state is None or state.fabric is None:
        return ""
    of_hosts = [found for found in state.section.findings if any(name in state.hosts for name in found.hosts)]
    return fabric_picture(state.fabric, [*state.own, *of_hosts])


def _headline(report: Report) -> str:
    fabric = report.fabric
    return _of_hosts(report) + (f". The fabric is {fabric.verdict.value}" if fabric and fabric.own else "")


def _of_hosts(report: Report) -> str:
    total, counts = len(report.hosts), report.counts
    if not total:
        return "No hosts"
    if counts["healthy"] == total:
        return "The host is healthy" if total == 1 else f"All {total:,} hosts are healthy"
    return f"{counts['healthy'] + counts['degraded']:,} of {counted(total, 'host')} can run jobs"
