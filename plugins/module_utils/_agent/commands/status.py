"""`gpufleet status`. Schedulers run it before every job, so it loads none of the checks."""

from __future__ import annotations

from argparse import Namespace

from ..._core.durations import span_in_words
from ..._core.errors import FleetError
from ..._node.health.result import Health
from ..._node.health.verdict import why_stale
from ..._node.system import System
from ..outcome import EXIT_STATUSES, Outcome, document_of_now, this_moment
from ..published import read_published
from ..report import Report
from ..terminal import DIM, Style

_NEXT_STEP = "Run `sudo gpufleet check --publish`, and look for its timer: `systemctl list-timers 'gpufleet*'`."


def run(arguments: Namespace, system: System, style: Style) -> Outcome:
    report = Report(style, arguments.verbose)
    try:
        document = read_published(system)
    except FleetError as error:
        return _unknown(system, report, "unreadable", str(error))

    moment = this_moment(system)
    reason = why_stale(document, moment.boot_id, moment.now)
    age = span_in_words(moment.now - document["checked_at"])
    if reason is not None:
        when = f"{age} ago it" if moment.now > document["checked_at"] else "It"
        return _unknown(system, report, "stale", f"{reason} {when} said {document['verdict']}.")

    health = Health.from_dict(document)
    validity = f"Checked {age} ago, and valid for {span_in_words(document['expires_at'] - moment.now)} more."
    lines = report.of_node(document["host"], health) + style.lines(validity, DIM)
    return Outcome(EXIT_STATUSES[health.verdict], lines, document)


def _unknown(system: System, report: Report, code: str, reason: str) -> Outcome:
    health = Health.unknown("verdict", f"{reason} {_NEXT_STEP}", code)
    document = document_of_now(system, health)
    return Outcome(EXIT_STATUSES[health.verdict], report.of_node(document["host"], health), document)
