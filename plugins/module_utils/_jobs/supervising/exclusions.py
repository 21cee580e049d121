"""For how long a requeued job stays off a node. A job of months would run out of nodes if that were for good."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from dataclasses import dataclass

from ..._core.durations import DAY, HOUR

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


def share_a_cause(failing: Sized, hosts: Sized) -> bool:
    """As in a preemption, or with a wrong profile. Without all of those, the job might never run again."""
    return len(failing) >= 2 and len(failing) * 2 > len(hosts)


def exclude(excluded_at: dict[str, list[float]], hosts: Iterable[str], now: float) -> Exclusions:
    """Add these hosts to `excluded_at`, and forget what no longer counts."""
    for host in hosts:
        excluded_at.setdefault(host, []).append(now)
    known = frozenset(excluded_at)
    for host in known:
        excluded_at[host] = [at for at in excluded_at[host] if at > now - _AFTER_TWO_FAILURES]
        if not excluded_at[host]:
            del excluded_at[host]
    standing = frozenset(
        host for host, times in excluded_at.items() if len(times) > 1 or times[0] > now - _AFTER_ONE_FAILURE
    )
    return Exclusions(standing, known - standing)
