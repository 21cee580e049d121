"""What accept.yml prints at its end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ....module_utils._core.findings import Finding, worst_first
from ....module_utils._core.names import host_ranges, natural_key
from ....module_utils._core.wording import counted
from ....module_utils._node.accept.results import Status
from ..._report.table import columns
from ..._report.text import duration, printable
from ..records import Outcome, Run, Server
from .readings import judgement, readings_of
from .serials import doubts_about_serials, parts_at
from .wording import causes, counts_in_words, reason_for, remark_groups, untested_groups

MOST_ROWS = 20
_HOSTS_WIDTH = 24
_LONGEST_CELL = 28
_MOST_ALIKE = 3
"""More servers than this with one kind of failure share a row."""

_Row = tuple[str, ...]


def lines_for(run: Run) -> list[str]:
    servers = sorted(run.servers, key=lambda server: natural_key(server.name))
    untested = [(_hosts(names), _tests(tests), reason) for tests, reason, names in untested_groups(servers)]
    remarks = [
        (_hosts(names), finding.check, _example(finding.message, names)) for finding, names in remark_groups(servers)
    ]
    return [
        *_section(("FAILED", "SERIAL", "TEST", "WHY"), _failures(servers)),
        *_section(("NOT TESTED", "TEST", "WHY"), untested),
        *_section(("NO ONE SERVER", "TEST", "WHAT"), list(map(_of_the_fleet, worst_first(run.findings)))),
        *_section(("TO WATCH", "TEST", "WHY"), remarks),
        *(line for sentence in _closing(run) for line in columns([(sentence,)])),
    ]


def _failures(servers: Sequence[Server]) -> list[_Row]:
    alike: dict[tuple[str, str], list[tuple[Server, Outcome]]] = defaultdict(list)
    for server in servers:
        for outcome in (each for each in server.outcomes if each.status is Status.FAILED):
            alike[outcome.test, next((each.code for each in causes(outcome)), "")].append((server, outcome))
    # Rows of their own keep the parts' serials in sight, for as long as there is room.
    has_room = sum(map(len, alike.values())) <= MOST_ROWS
    shared, own = [], []
    for (test, _), failed in alike.items():
        if has_room or len(failed) <= _MOST_ALIKE:
            own += [(server.name, server.serial or "-", test, _why(server, outcome)) for server, outcome in failed]
        else:
            names = [server.name for server, _ in failed]
            shared.append((_hosts(names), "-", test, _example(reason_for(failed[0][1]), names)))
    return [*shared, *sorted(own, key=lambda row: natural_key(row[0]))]


def _why(server: Server, outcome: Outcome) -> str:
    found = causes(outcome)
    parts = parts_at(server, found[0].component) if found else {}
    sentences = [
        reason_for(outcome).rstrip("."),
        ", ".join(f"{slot} is {serial}" for slot, serial in parts.items()),
        f"And {counted(len(found) - 1, 'more finding')}" if len(found) > 1 else "",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _of_the_fleet(finding: Finding) -> _Row:
    return finding.verdict.value, finding.check, finding.message


def _closing(run: Run) -> list[str]:
    took = "so far" if run.ended_at is None else f"in {duration(run.ended_at - run.started_at)}"
    sentences = [f"Acceptance at the level {run.level}, {took}: {counts_in_words(run)}."]
    if run.skipped_tests:
        sentences.append(f"Skipped: {', '.join(run.skipped_tests)}.")
    unjudged = {
        each.metric for server in run.servers for each in readings_of(server) if judgement(each) == "not judged"
    }
    if unjudged:
        sentences.append(f"Measured, with no limit and no median to judge by: {', '.join(sorted(unjudged))}.")
    if doubts := doubts_about_serials(run.servers):
        sentences.append(
            f"No serial number of their own: {_hosts(list(doubts))}. Set node_serial for the vendor's sake."
        )
    return sentences


def _section(heading: _Row, rows: Sequence[_Row]) -> list[str]:
    shown = [(*(printable(cell, _LONGEST_CELL) for cell in row[:-1]), row[-1]) for row in rows[:MOST_ROWS]]
    more = [f"... and {len(rows) - MOST_ROWS:,} more in the report."] if len(rows) > MOST_ROWS else []
    return [*columns([heading, *shown]), *more, ""] if rows else []


def _hosts(names: Sequence[str]) -> str:
    return host_ranges(names, _HOSTS_WIDTH)


def _tests(tests: Sequence[str]) -> str:
    return counted(len(tests), "test") if len(tests) > 2 else (", ".join(tests) or "-")


def _example(message: str, names: Sequence[str]) -> str:
    return message if len(names) == 1 else f"{counted(len(names), 'server')}, such as {names[0]}: {message}"
