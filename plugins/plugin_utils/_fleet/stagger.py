"""Spread power-ons over time, so that no rack's breakers see all its servers start at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping


class RackStagger:
    """Gives at most `count` turns in each rack within any `interval` seconds."""

    def __init__(self, racks: Mapping[str, str | None], count: int, interval: float) -> None:
        # A host whose rack is not known could be in any, so all such hosts count as one rack.
        self._racks = racks
        self._count = max(1, count)
        self._interval = interval
        self._last_turns: dict[str | None, list[float]] = defaultdict(list)

    def grant(self, hosts: Iterable[str], now: float) -> list[str]:
        granted = []
        taken = {
            rack: sum(now - moment < self._interval for moment in moments) for rack, moments in self._last_turns.items()
        }
        for host in hosts:
            rack = self._racks.get(host)
            if self._interval <= 0 or taken.get(rack, 0) < self._count:
                taken[rack] = taken.get(rack, 0) + 1
                granted.append(host)
        return granted

    def used(self, hosts: Iterable[str], now: float) -> None:
        """Start the interval once the pass is over, since a slow BMC may have got its request only at the end."""
        for host in hosts:
            self._last_turns[self._racks.get(host)].append(now)
