"""The list of all servers: a row for each, with its weakest part's measurements under what was expected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._core.metrics import Metric
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..._accept.records import Reading, Server
from ..._accept.report.distributions import Distribution
from ..._accept.report.methods import method_of
from ..._accept.report.readings import figure, figure_of, limit_in_words, worst_readings
from ..._accept.report.sheets import dates_of
from ..text import utc

_ROWS_IN_A_TABLE = 200
"""A browser lays out only the tables that are in sight."""
_MOST_TESTS_NAMED = 3


class Column(NamedTuple):
    metric: Metric
    limit: str
    median: str


class Row(NamedTuple):
    server: Server
    status: Status
    day: str
    remark: str
    cells: list[tuple[str, bool]]
    """Each figure, and whether it is out of line."""


@dataclass(frozen=True)
class Register:
    profile: str | None
    size: int
    columns: list[Column]
    tables: list[list[Row]]


def registers_of(servers: Sequence[Server], distributions: Sequence[Distribution]) -> list[Register]:
    """One for each profile, since each has its own limits."""
    by_profile = defaultdict(list)
    for server in servers:
        by_profile[server.profile].append(server)
    return [
        _register(profile, own, [each for each in distributions if each.profile == profile])
        for profile, own in by_profile.items()
    ]


def _register(profile: str | None, servers: Sequence[Server], distributions: Sequence[Distribution]) -> Register:
    by_metric = defaultdict(list)
    for distribution in distributions:
        by_metric[distribution.name].append(distribution)
    rows = [_row(server, by_metric) for server in servers]
    tables = [rows[first : first + _ROWS_IN_A_TABLE] for first in range(0, len(rows), _ROWS_IN_A_TABLE)]
    return Register(profile, len(rows), list(map(_column, by_metric.values())), tables)


def _column(alike: Sequence[Distribution]) -> Column:
    limits = {limit_in_words(each.name, each.limit) for each in alike if each.limit is not None}
    medians = {figure(each.fleet_median) for each in alike if each.fleet_median is not None}
    return Column(alike[0].metric, _the_one(limits), _the_one(medians))


def _the_one(texts: set[str]) -> str:
    return "varies" if len(texts) > 1 else next(iter(texts), "none")


def _row(server: Server, metrics: Iterable[str]) -> Row:
    worst, (_, ended_at) = worst_readings(server), dates_of(server)
    day = utc(ended_at).split()[0] if ended_at else ""
    return Row(server, server.status, day, _remark(server), [_cell(worst.get(metric)) for metric in metrics])


def _cell(reading: Reading | None) -> tuple[str, bool]:
    return (figure_of(reading), reading.is_out_of_line) if reading else ("", False)


def _remark(server: Server) -> str:
    """The tests for which it has not passed."""
    status = server.status
    if status is Status.PASSED:
        return ""
    titles = [method_of(each.test).title for each in server.outcomes if each.status is status]
    return counted(len(titles), "test") if len(titles) > _MOST_TESTS_NAMED else ", ".join(titles)
