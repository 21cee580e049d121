"""What the ledger's cases say over time: availability, causes and repeat offenders."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from ...module_utils._core.durations import DAY
from ...module_utils._core.findings import Verdict, worst_verdict
from ...module_utils._core.names import natural_key
from .._ledger.records import Books, Case, Kind, Purpose, Subject
from .._repair.policy.wording import cause_of

WEEK = 7 * DAY
WEEKS = 13
WINDOW = WEEKS * WEEK


@dataclass(frozen=True)
class Spell:
    """A case, with the time for which it kept its subject from jobs."""

    subject: Subject
    case: Case
    out_since: float | None
    """None if it stayed fit for jobs."""
    until: float

    @property
    def is_failure(self) -> bool:
        return self.case.purpose is Purpose.REPAIR and self.out_since is not None

    @property
    def cause(self) -> str:
        return cause_of(self.case.faults[0]) if self.case.faults else self.case.reason

    @property
    def seconds_out(self) -> float:
        return self.seconds_out_between(0, math.inf)

    def seconds_out_between(self, start: float, end: float) -> float:
        return 0 if self.out_since is None else max(0, min(self.until, end) - max(self.out_since, start))

    @property
    def needed_a_person(self) -> bool:
        return bool(self.case.ticket or self.case.request or self.case.repaired_at)


@dataclass(frozen=True)
class Day:
    """The shares of the fleet's time that were lost."""

    start: float
    failed: float
    planned: float


@dataclass(frozen=True)
class Cause:
    name: str
    by_week: list[int]
    """The last ends now."""
    seconds_out: float


@dataclass(frozen=True)
class Trends:
    spells: list[Spell]
    """Newest first."""
    since: float
    now: float
    fleet_size: int

    @property
    def failures(self) -> list[Spell]:
        return [spell for spell in self.spells if spell.is_failure and spell.case.opened_at >= self.since]

    @property
    def availability(self) -> float | None:
        if self.now <= self.since or not self.fleet_size:
            return None
        return 1 - self._share_out(self.spells, self.since, self.now)

    @property
    def days(self) -> list[Day]:
        failures = [spell for spell in self.spells if spell.is_failure]
        planned = [spell for spell in self.spells if not spell.is_failure]
        days = []
        for number in range(int(self.since // DAY), math.ceil(self.now / DAY)):
            start, end = max(number * DAY, self.since), min((number + 1) * DAY, self.now)
            days.append(Day(number * DAY, self._share_out(failures, start, end), self._share_out(planned, start, end)))
        return days

    @property
    def weeks(self) -> list[float]:
        """When each began."""
        count = max(1, math.ceil((self.now - self.since) / WEEK))
        return [self.now - ago * WEEK for ago in range(count, 0, -1)]

    @property
    def causes(self) -> list[Cause]:
        """The commonest first."""
        alike = defaultdict(list)
        for spell in self.failures:
            alike[spell.cause].append(spell)
        causes = [Cause(name, self._by_week(own), sum(each.seconds_out for each in own)) for name, own in alike.items()]
        return sorted(causes, key=lambda cause: (-sum(cause.by_week), cause.name))

    @property
    def offenders(self) -> list[list[Spell]]:
        """The failures of each server or cable that has had several. A history belongs to a serial, not to a name."""
        own = defaultdict(list)
        for spell in self.failures:
            own[spell.subject.serial].append(spell)
        repeated = [spells for spells in own.values() if len(spells) > 1]
        return sorted(repeated, key=lambda spells: (-len(spells), natural_key(spells[0].subject.name)))

    @property
    def ended(self) -> list[Spell]:
        return [spell for spell in self.failures if spell.case.closed_at is not None]

    @property
    def usual_seconds_out(self) -> float | None:
        return median(spell.seconds_out for spell in self.ended) if self.ended else None

    def _by_week(self, spells: Sequence[Spell]) -> list[int]:
        counts = [0] * len(self.weeks)
        for spell in spells:
            ago = min(int(max(0, self.now - spell.case.opened_at) // WEEK), len(counts) - 1)
            counts[-1 - ago] += 1
        return counts

    def _share_out(self, spells: Sequence[Spell], start: float, end: float) -> float:
        seconds = sum(spell.seconds_out_between(start, end) for spell in spells if spell.subject.kind is Kind.SERVER)
        return min(1, seconds / ((end - start) * self.fleet_size)) if end > start and self.fleet_size else 0


def trends_of(books: Books, fleet_size: int, first_event_at: float | None, now: float) -> Trends:
    """The time before the ledger's first entry is not counted as good."""
    spells = sorted(_spells(books, now), key=lambda spell: -spell.case.opened_at)
    began = min([now if first_event_at is None else first_event_at, *(spell.case.opened_at for spell in spells)])
    return Trends(spells, max(began, now - WINDOW), now, fleet_size)


def _spells(books: Books, now: float) -> Iterator[Spell]:
    successors = {subject.known_as: subject for subject in books.subjects.values() if subject.known_as}
    for case in (*books.cases.values(), *(case for cases in books.past.values() for case in cases)):
        is_faulty = worst_verdict(case.faults) is Verdict.FAULTY
        out_since = case.removed_at if case.removed_at is not None else case.opened_at if is_faulty else None
        # A server that took another's place carries its removal on.
        out_since = None if out_since is None else max(out_since, case.opened_at)
        subject = successors.get(case.serial) or books.subjects[case.serial]
        yield Spell(subject, case, out_since, case.closed_at or now)
