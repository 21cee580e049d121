"""When a rack is the likelier cause than its servers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from .records import Part

_FEWEST_IN_A_RACK = 3
_SHARE_OF_A_RACK = 0.8


def is_most_of_a_rack(count: int, total: int) -> bool:
    return count >= max(_FEWEST_IN_A_RACK, _SHARE_OF_A_RACK * total)


def missed_by_racks(
    missing: Collection[Part], measured: Collection[Part], racks: Mapping[str, str | None]
) -> dict[str, list[Part]]:
    """By rack, the parts that miss, where nearly every server misses with most of its components."""
    misses, parts = Counter(host for host, _ in missing), Counter(host for host, _ in measured)
    slow_hosts = {host for host, count in misses.items() if 2 * count > parts[host]}
    sizes, slow = Counter(racks[host] for host in parts), Counter(racks[host] for host in slow_hosts)
    slow_racks: dict[str, list[Part]] = {
        rack: [] for rack, size in sizes.items() if rack is not None and is_most_of_a_rack(slow[rack], size)
    }
    for host, component in missing:
        if host in slow_hosts and (rack := racks[host]) is not None and rack in slow_racks:
            slow_racks[rack].append((host, component))
    return slow_racks
