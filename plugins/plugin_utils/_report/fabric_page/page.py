"""fabric.html."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ..fabric_picture.picture import PICTURE, fabric_picture
from ..fabric_report import FabricReport
from ..frame.frame import render_page
from ..listing.listing import LISTING

_MOST_LISTED = 500
_MOST_LINKED = 8


def fabric_page(report: FabricReport) -> str:
    verdicts = (each.finding.verdict.value for each in report.findings[:_MOST_LISTED])
    signs = Counter("remark" if verdict == "healthy" else verdict for verdict in verdicts)
    return render_page(
        Path(__file__).parent,
        "Fabric",
        report.fabric.taken_at,
        data=None,
        parts=[PICTURE, LISTING],
        report=report,
        picture=fabric_picture(report.fabric, report.findings),
        most_listed=_MOST_LISTED,
        most_linked=_MOST_LINKED,
        kinds={sign: (sign, count) for sign, count in signs.items()},
    )
