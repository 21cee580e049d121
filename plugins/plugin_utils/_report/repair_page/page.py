"""repair.html: who is out now, and how the fleet has fared."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....module_utils._core.wording import counted
from ..._ledger.records import Books, Purpose
from ..._ledger.serials import printed_serial
from ..._status import table
from ..._status.trends import Spell, Trends
from ..frame.frame import render_page
from ..listing.listing import LISTING
from ..text import duration
from . import chart

_MOST = {"cases": 2000, "causes": 15, "offenders": 15, "faults": 3}
_SIGNS = {"failures": "faulty", "warnings": "degraded", "planned stops": "remark"}


def repair_page(status: Mapping[str, Any], trends: Trends, books: Books) -> str:
    """`status` is as in status.json."""
    counts = Counter(map(_kind, trends.spells[: _MOST["cases"]]))
    days = trends.days
    return render_page(
        Path(__file__).parent,
        "Repair",
        status["at"],
        data=None,
        parts=[LISTING],
        headline=f"{status['counts']['fit']:,} of {counted(status['counts']['hosts'], 'host')} fit for jobs",
        status=status,
        trends=trends,
        tickets=books.tickets,
        kinds={kind: (sign, counts[kind]) for kind, sign in _SIGNS.items()},
        signs=_SIGNS,
        most=_MOST,
        scale=chart.scale_of(days),
        bars=chart.bars_of(days),
        chart=chart,
        table=table,
        kind_of=_kind,
        serial_of=printed_serial,
        duration=duration,
        day_of=lambda moment: time.strftime("%d %b", time.gmtime(moment)).lstrip("0"),
    )


def _kind(spell: Spell) -> str:
    return "failures" if spell.is_failure else "warnings" if spell.case.purpose is Purpose.REPAIR else "planned stops"
