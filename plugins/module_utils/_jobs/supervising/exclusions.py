"""For how long a requeued job stays off a node. A job of months would run out of nodes if that were for good."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ..._core.durations import DAY, HOUR
from .record import Record

_AFTER_ONE_FAILURE = HOUR
"""Time enough for repair to take the node out, or to retest it."""
_AFTER_TWO_FAILURES = 7 * DAY


@dataclass(frozen=True)
class Exclusions:
    standing: frozenset[str] = frozenset()
    lifted: frozenset[str] = frozenset()

    def applied_to(self, excluded: Iterable[str]) -> set[str]:
        """What the job's owner has excluded stays."""
        return (set(excluded) - self.lifted) | self.standing


def exclude(record: Record, hosts: Collection[str], room: int, now: float) -> Exclusions:
    """With more than `room` excluded, the job would wait in the queue for ever, even once they are all repaired."""
    newest = frozenset(hosts if len(hosts) <= room else ())
    history: dict[str, list[float]] = {}
    for host in record.excluded_at.keys() | newest:
        times = [at for at in record.excluded_at.get(host, ()) if at > now - _AFTER_TWO_FAILURES]
        if host in newest:
            times.append(now)
        if times:
            history[host] = times
    due = frozenset(host for host, times in history.items() if len(times) > 1 or times[0] > now - _AFTER_ONE_FAILURE)
    standing = due if len(due) <= room else newest
    lifted = frozenset(record.excluded) - standing
    record.excluded_at, record.excluded = history, sorted(standing)
    return Exclusions(standing, lifted)
