"""How a pass ends: what it did, what it would do, and what waits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.names import host_ranges, natural_key
from ...module_utils._core.wording import counted
from .._ledger.records import Books, Case, Entry, Event, Mark, Stage
from .._repair.policy.budget import most_out
from .._repair.policy.forecast import Forecast
from .._repair.policy.wording import headline
from .._repair.settings import PREFIX
from .._report.document import LONGEST_TEXT
from .._report.lists import lists_of
from .._report.table import columns
from .._report.text import duration, printable, stamp
from .notes import Notes
from .out_of_service import hosts_out, hosts_unfit
from .variables import SWITCHES, switches_on

MOST_GROUPS = 15
_NAMES_WIDTH = 24
_LONGEST_NAMES = 40
_LONGEST_REASON = 34
_MOST_LISTED = 100
_RESET = "When the cause is mended, run control.yml -e control_reset_breaker=true -e control_reason=WHY."

_Rows = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Account:
    notes: Notes
    books: Books
    events: Sequence[Event]
    """Since the pass began."""
    forecast: Forecast
    fleet_size: int
    now: float
    unaccepted: Collection[str] = ()
    """New hosts that site.yml has yet to admit."""

    def lines(self) -> list[str]:
        return [
            *_section(("HOSTS", "IN THIS PASS"), self._happened()),
            *_section(("HOSTS", "FOR", "WOULD"), self._foreseen()),
            *_section(("HOSTS", "FOR", "STAGE", "SINCE", "WAITS FOR"), self._waiting()),
            *(line for sentence in self._closing() for line in columns([(sentence,)])),
        ]

    def summary(self) -> dict[str, Any]:
        """It holds no text from a host, which Ansible might take for a template."""
        controls, fleet = self.books.controls, self.notes.swept.verdicts if self.notes.swept else {}
        usable = lists_of(fleet)["usable"] - hosts_unfit(self.books) - set(self.unaccepted)
        return {
            "acted": self.notes.is_acting,
            "switches": switches_on(self.notes.settings),
            "paused": controls.pause is not None,
            "breaker_tripped": controls.breaker is not None,
            "open_cases": len(self.books.cases),
            "out_hosts": sorted(hosts_out(self.books), key=natural_key),
            "usable_hosts": sorted(usable, key=natural_key) if fleet else None,
            "changed_hosts": _listed(name for name, _ in self._happened() if name in fleet),
            "would_change_hosts": _listed(name for name, _ in self._foreseen() if name in fleet),
        }

    def changes(self) -> list[str]:
        """What the pass did, or in check mode would do."""
        if self.notes.is_acting:
            return [printable(f"{name}: {text}", LONGEST_TEXT) for name, rows in self._happened() for (text,) in rows]
        foreseen = self.forecast.steps if self.notes.has_ledger else {}
        return [printable(f"{name}: {self.forecast.sentence(name)}", LONGEST_TEXT) for name in foreseen]

    def failure(self) -> str:
        tripped = f"The breaker is tripped. {_RESET}" if self.books.controls.breaker else ""
        return f"{tripped} {self.notes.lists_problem}".strip()

    def _happened(self) -> Iterator[tuple[str, _Rows]]:
        texts = defaultdict(list)
        for event in self.events:
            if event.name and (event.is_news or event.entry is Entry.RESULT):
                texts[event.name].append((event.text,))
        return ((name, tuple(own)) for name, own in texts.items())

    def _foreseen(self) -> Iterator[tuple[str, _Rows]]:
        forecast = self.forecast
        # With its switches on, a step that needs none is only the next pass's.
        names = forecast.switches if self.notes.is_acting else {**forecast.steps, **forecast.waiting_for}
        reasons = self._reasons() if names else {}
        for name in names:
            sentence = forecast.sentence(name).removeprefix("would ")
            yield name, ((printable(reasons.get(name, "-"), _LONGEST_REASON), sentence),)

    def _reasons(self) -> dict[str, str]:
        servers = self.notes.swept.observations.servers if self.notes.swept else ()
        seen = {server.name: headline(server.findings) for server in servers if server.findings}
        failed = {
            each.name: headline(found) for each in self.books.subjects.values() if (found := each.failed_findings)
        }
        return {
            **seen,
            **failed,
            **{self.books.subjects[serial].name: case.reason for serial, case in self.books.cases.items()},
        }

    def _waiting(self) -> Iterator[tuple[str, _Rows]]:
        for case in self.books.cases.values():
            name = self.books.subjects[case.serial].name
            if case.stage is not Stage.NOTED or name not in self.forecast.switches:
                reason, since = printable(case.reason, _LONGEST_REASON), _age(self.now - case.since)
                yield name, ((reason, case.stage.value, since, self._awaited(case)),)

    def _awaited(self, case: Case) -> str:
        ticket = self.books.tickets.get(case.ticket or "")
        problem = f". The tracker is behind: {ticket.problem}" if ticket and ticket.problem else ""
        return (case.waiting_for or "the next pass") + problem

    def _closing(self) -> Iterator[str]:
        notes, controls = self.notes, self.books.controls
        if controls.breaker:
            yield f"THE BREAKER IS TRIPPED {_since(controls.breaker)}. No host is taken out or fixed. {_RESET}"
        elif self.forecast.breaker:
            yield f"The breaker would trip: {self.forecast.breaker}."
        if controls.pause:
            yield f"PAUSED by {controls.pause.by} {_since(controls.pause)}. control.yml ends the pause."
        if not notes.has_ledger:
            yield "There is no ledger, so this is what a first pass would do. ledger.yml creates one."
        elif not notes.is_acting:
            yield "This was check mode: nothing was written or touched."
        on = switches_on(notes.settings)
        off = [PREFIX + switch for switch in SWITCHES if PREFIX + switch not in on]
        out, most = len(hosts_out(self.books)), most_out(notes.settings, self.fleet_size)
        yield f"{out} of {counted(self.fleet_size, 'host')} out, with a budget of {most}. " + " ".join(
            f"{word}: {', '.join(names)}." for word, names in (("On", on), ("Off", off)) if names
        )


def _section(heading: tuple[str, ...], rows_by_name: Iterable[tuple[str, _Rows]]) -> list[str]:
    """Hosts with the same rows share them."""
    groups = defaultdict(list)
    for name, rows in sorted(rows_by_name, key=lambda entry: natural_key(entry[0])):
        groups[rows].append(name)
    table = [heading]
    for rows, names in list(groups.items())[:MOST_GROUPS]:
        named = printable(host_ranges(names, _NAMES_WIDTH), _LONGEST_NAMES)
        table += [("" if place else named, *row) for place, row in enumerate(rows)]
    others = sum(map(len, list(groups.values())[MOST_GROUPS:]))
    more = [f"... and {others} more. status.yml has them all."] if others else []
    return [*columns(table), *more, ""] if groups else []


def _age(seconds: float) -> str:
    return "now" if seconds < 2 * 60 else duration(seconds)


def _since(mark: Mark) -> str:
    return f"since {stamp(mark.at)}" + (f": {mark.reason.rstrip('.')}" if mark.reason else "")


def _listed(names: Iterable[str]) -> list[str]:
    return sorted(names, key=natural_key)[:_MOST_LISTED]
