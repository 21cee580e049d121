"""Look for BMCs in the cheap places first, and probe the subnets only for what is still missing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ...module_utils._bmc.errors import UnreachableError
from ...module_utils._bmc.identity import Identity
from ...module_utils._bmc.search import Search, Sightings
from ...module_utils._core.errors import FleetError, explain
from .matching import Matcher, Row


@dataclass
class Whereabouts:
    addresses: dict[str, str] = field(default_factory=dict)
    identities: dict[str, Identity] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    displaced: set[str] = field(default_factory=set)
    """Hosts whose last address is now another's."""
    unlisted: dict[str, Identity] = field(default_factory=dict)
    """By address."""
    problems: list[str] = field(default_factory=list)


def locate(
    rows: Mapping[str, Row], inventory: list[Row], sources: Search, look: Callable[[Search], Sightings], refresh: bool
) -> Whereabouts:
    near = replace(
        sources,
        subnets=[],
        addresses=[row.address for row in rows.values() if row.address],
        macs=[row.mac for row in rows.values() if row.mac],
    )
    if not refresh:
        found = _match(rows, inventory, sources, look(near) if near.addresses or near.macs else Sightings())
        if not (found.failures and sources.subnets):
            return found
    return _match(rows, inventory, sources, look(replace(near, subnets=sources.subnets)))


def _match(rows: Mapping[str, Row], inventory: list[Row], sources: Search, seen: Sightings) -> Whereabouts:
    matcher, found = Matcher(seen, inventory), Whereabouts(problems=seen.problems)
    claimants = defaultdict(list)
    for name, row in rows.items():
        if row.address and matcher.is_anothers(row.address, row):
            found.displaced.add(name)
        try:
            address = matcher.address_of(row)
            if address is None:
                raise UnreachableError(matcher.why_not_found(row, bool(sources.lease_files), bool(sources.subnets)))
            claimants[address].append(name)
        except FleetError as error:
            found.failures[name] = explain(error)

    for address, names in claimants.items():
        if len(names) > 1:
            problem = f"{' and '.join(names)} each match the BMC at {address}. Correct node_serial or bmc_mac."
            found.failures.update(dict.fromkeys(names, problem))
        else:
            found.addresses[names[0]], found.identities[names[0]] = address, seen.services[address]
    found.unlisted = matcher.unlisted(claimants)
    return found
