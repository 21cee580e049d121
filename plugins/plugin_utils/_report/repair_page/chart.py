"""Where the bars of the repair page go."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._status.trends import Day, Spell, Trends

WIDTH, HEIGHT, STRIP_WIDTH = 1000, 150, 260
_SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
_FEWEST_PLACES = 14
_NARROWEST_MARK = 3


@dataclass(frozen=True)
class Bar:
    day: Day
    x: float
    width: float
    failed_height: float
    planned_height: float


def scale_of(days: Sequence[Day]) -> float:
    """The share that the chart's whole height stands for."""
    highest = max((day.failed + day.planned for day in days), default=0)
    return next((scale for scale in _SCALES if scale >= highest), 1)


def bars_of(days: Sequence[Day]) -> list[Bar]:
    """The last is at the right edge."""
    step, per_share = WIDTH / max(len(days), _FEWEST_PLACES), HEIGHT / scale_of(days)
    left = WIDTH - step * len(days)
    return [
        Bar(
            day,
            round(left + place * step, 1),
            round(0.8 * step, 1),
            round(day.failed * per_share, 1),
            round(day.planned * per_share, 1),
        )
        for place, day in enumerate(days)
    ]


def mark_of(spell: Spell, trends: Trends) -> tuple[float, float]:
    """Its left edge and its width on a strip that stands for the whole time."""
    per_second = (STRIP_WIDTH - _NARROWEST_MARK) / max(trends.now - trends.since, 1)
    left = (spell.case.opened_at - trends.since) * per_second
    return round(left, 1), round(max(spell.seconds_out * per_second, _NARROWEST_MARK), 1)
