"""What has happened since the last look, before anything is blamed for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils._fabric.model import Cable, End
from ....module_utils._fabric.port_counters import (
    INTEGRITY_ERRORS,
    LINK_DOWNED,
    RCV_ERRORS,
    RECOVERIES,
    SYMBOL_ERRORS,
    XMIT_DATA,
    Counters,
)
from .history import EVENT_DOWNS, CableHistory, History, Totals
from .rises import Rise

WATCHED = (SYMBOL_ERRORS, RCV_ERRORS, RECOVERIES, INTEGRITY_ERRORS, LINK_DOWNED)
DOWNS = (LINK_DOWNED, EVENT_DOWNS)
# UFM repeats a bad sample until it takes the next. Zeros that last longer are true.
_LONGEST_LAPSE = 15 * 60


class Growth(NamedTuple):
    end: End
    series: str
    rise: Rise


@dataclass
class News:
    growth: dict[Cable, list[Growth]] = field(default_factory=lambda: defaultdict(list))
    measured: set[tuple[End, str]] = field(default_factory=set)
    """The counters that could be compared with an earlier total."""
    were_reset: set[End] = field(default_factory=set)
    restarts: dict[str, str] = field(default_factory=dict)
    """By a switch's GUID or a host's name: what says outright that it went away or came back."""

    def downs(self, ends: Cable) -> int:
        """Each end counts the same downs, and so does the log."""
        tallies: Counter[tuple[End, str]] = Counter()
        for growth in self.growth.get(ends, []):
            if growth.series in DOWNS:
                tallies[growth.end, growth.series] += growth.rise.amount
        return max(tallies.values(), default=0)

    def has_counted_a_down(self, ends: Cable, end: End) -> bool:
        return any((growth.end, growth.series) == (end, LINK_DOWNED) for growth in self.growth.get(ends, []))

    def excuse(self, ends: Cable, downs: int, series: Iterable[str] = DOWNS) -> None:
        """Take back that many downs, and the errors, which every link makes as it goes down and trains again."""
        credit = {(end, name): downs for end in ends for name in series}
        left = []
        for end, name, rise in self.growth.pop(ends, []):
            excused = min(rise.amount, credit.get((end, name), 0))
            credit[end, name] = credit.get((end, name), 0) - excused
            if name in DOWNS and rise.amount > excused:
                left.append(Growth(end, name, rise._replace(amount=rise.amount - excused)))
        if left:
            self.growth[ends] = left


def unmoved_since(history: History, counters: Counters) -> float | None:
    """When these very totals were first seen. On a live fabric, the queries alone move the traffic counters."""
    moments = []
    for ends, past in history.cables.items():
        for end, before in zip(ends, past.totals, strict=True):
            if before and XMIT_DATA in before.values and end in counters.ports:
                if any(counters.value(end, name) != value for name, value in before.values.items()):
                    return None
                moments.append(before.at)
    return max(moments, default=None)


def measure(history: History, counters: Counters, now: float) -> News:
    """Compare with the stored totals, and store the new ones. A port that did not answer keeps its old totals."""
    news = News()
    for ends, past in history.cables.items():
        for side, end in enumerate(ends):
            if (port := counters.ports.get(end)) is None:
                continue
            values = {name: port.values[name] for name in (*WATCHED, XMIT_DATA) if name in port.values}
            before = _exchange(past, side, Totals(now, values))
            if before is None:
                continue
            for name in filter(before.values.__contains__, values):
                amount = values[name] - before.values[name]
                if amount < 0:
                    news.were_reset.add(end)
                elif name in WATCHED and amount:
                    news.growth[ends].append(Growth(end, name, Rise(min(before.at, now), now, amount)))
                if amount > 0 or (amount == 0 and name not in port.saturated):
                    news.measured.add((end, name))
    return news


def _exchange(past: CableHistory, side: int, new: Totals) -> Totals | None:
    """Store an end's totals, and return those to compare them with.

    A source that fails to read a port may give zeros. A later look tells that from a reset: every total is back.
    """
    last, old = past.totals[side], past.before_zeros[side]
    past.totals[side], past.before_zeros[side] = new, None
    if last is None:
        return None
    if any(new.values.values()):
        is_back = old and all(new.values.get(name, 0) >= was for name, was in old.values.items())
        return old if is_back else last
    if any(last.values.values()):
        past.before_zeros[side] = last
    elif old and new.at - old.at <= _LONGEST_LAPSE:
        past.before_zeros[side] = old
    return last
