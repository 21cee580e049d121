"""UFM's names for ports, and taking their links out of the routes and putting them back.

UFM knows an adapter's port by the port's GUID, and `End` by its node's. `Fabric.port_guids` is the bridge.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..._core.errors import FleetError
from ..model import End
from .client import NoDataError, UfmClient, UnavailableError

_UNHEALTHY = "/app/unhealthy_ports"
_NAME = re.compile(r"(?:0x)?([0-9a-f]{16})_(\d{1,3})", re.IGNORECASE)
_GUID = re.compile(r"(?:0x)?([0-9a-f]{1,16})", re.IGNORECASE)
_PORTS_NAMED = 5


class PortNames:
    """Between `End` and `0002c9030060dc20_10`."""

    def __init__(self, port_guids: Mapping[End, str] | None = None) -> None:
        self._port_guids = dict(port_guids or {})
        self._ends = {End(guid, end.port): end for end, guid in self._port_guids.items()}

    def name(self, end: End) -> str:
        return f"{self._port_guids.get(end, end.guid)[2:]}_{end.port}"

    def end(self, name: str) -> End:
        parts = _NAME.fullmatch(name.strip())
        if not parts:
            raise FleetError(f"'{name}' is not UFM's name for a port, such as 0002c9030060dc20_10.")
        return self.of_node(End(f"0x{parts[1].lower()}", int(parts[2])))

    def of_node(self, end: End) -> End:
        """The same port, by its node's GUID if `end` has the port's own."""
        return self._ends.get(end, end)


class Isolation(NamedTuple):
    """UFM may list the port that was named as either of the two."""

    unhealthy: End
    peer: End | None
    conditions: tuple[str, ...]
    """`MANUAL`, or what the subnet manager saw by itself, such as `FLAPPING`."""

    @property
    def ends(self) -> tuple[End, ...]:
        return (self.unhealthy, self.peer) if self.peer else (self.unhealthy,)

    @property
    def was_ordered(self) -> bool:
        """What the manager saw by itself, it may only report. The link then goes on carrying traffic."""
        return not self.conditions or any("MANUAL" in condition.upper() for condition in self.conditions)


def guid_from(value: object) -> str | None:
    """None for `N/A`, zero and whatever else UFM puts where there is no GUID."""
    digits = _GUID.fullmatch(value) if isinstance(value, str) else None
    return f"0x{digits[1].lower():0>16}" if digits and digits[1].strip("0") else None


def end_from(guid: object, port: object) -> End | None:
    node = guid_from(guid)
    return End(node, int(str(port))) if node and str(port).isdecimal() else None


def isolated_ports(client: UfmClient, names: PortNames) -> dict[End, Isolation]:
    """Each isolation, under both of its ends."""
    return isolations_in(client.read_records(_UNHEALTHY), names)


def isolations_in(records: Iterable[Mapping[str, Any]], names: PortNames) -> dict[End, Isolation]:
    found: dict[End, Isolation] = {}
    for record in records:
        listed = [
            end_from(record.get(f"{side}GUID"), record.get(f"{side}PortNumber")) for side in ("Unhealthy", "Peer")
        ]
        ends = [names.of_node(end) for end in listed if end]
        if not ends:
            raise NoDataError("UFM lists an unhealthy port without its GUID and number. Look at its Unhealthy Ports.")
        condition = record.get("Condition") or []
        conditions = tuple(map(str, condition if isinstance(condition, list) else [condition]))
        isolation = Isolation(ends[0], ends[1] if len(ends) > 1 else None, conditions)
        # Each end of a link may have an entry of its own.
        found.update({end: isolation for end in ends if end not in found or isolation.was_ordered})
    return found


def isolate(client: UfmClient, names: PortNames, ends: Sequence[End]) -> list[End]:
    """Route nothing over these ports' links, and wait until UFM lists them. Return those that were not yet isolated."""

    def not_isolated() -> list[End]:
        listed = isolated_ports(client, names)
        return [end for end in dict.fromkeys(ends) if end not in listed or not listed[end].was_ordered]

    if new := not_isolated():
        _mark(client, names, new, {"ports_policy": "UNHEALTHY", "action": "isolate"})
        _require_none(client, names, client.wait_for(not_isolated, lambda left: not left), "does not list as isolated")
    return new


def restore(client: UfmClient, names: PortNames, ends: Sequence[End]) -> list[End]:
    """Undo `isolate`, whichever end it was given. Return those for which that has changed something.

    The manager may go on listing what it saw by itself, so only an order that stays is a failure.
    """
    before = isolated_ports(client, names)
    listed = [end for end in dict.fromkeys(ends) if end in before]
    if not listed:
        return []

    def unchanged() -> list[End]:
        now = isolated_ports(client, names)
        return sorted(end for end in listed if end in now and (now[end].was_ordered or not before[end].was_ordered))

    def left_after_marking(marked: Sequence[End]) -> list[End]:
        _mark(client, names, marked, {"ports_policy": "HEALTHY"})
        return client.wait_for(unchanged, lambda left: not left, client.timeout / 2)

    left = left_after_marking(listed)
    # The policy is kept under the port that was named then, which may be the far end.
    if far_ends := [far for end in left for far in before[end].ends if far != end]:
        left = left_after_marking(far_ends)
    _require_none(client, names, [end for end in left if before[end].was_ordered], "still lists as isolated")
    return [end for end in listed if end not in left]


def withdraw(client: UfmClient, names: PortNames, ends: Sequence[End]) -> None:
    """For ports that UFM was asked to isolate and does not list: it may still do so at a later sweep."""
    _mark(client, names, ends, {"ports_policy": "HEALTHY"})


def _mark(client: UfmClient, names: PortNames, ends: Sequence[End], policy: Mapping[str, str]) -> None:
    try:
        client.write("PUT", _UNHEALTHY, {"ports": [names.name(end) for end in ends], **policy})
    except UnavailableError as error:
        # If only the reply was lost, reading back will tell.
        if not error.outcome_unknown:
            raise


def _require_none(client: UfmClient, names: PortNames, ends: Sequence[End], complaint: str) -> None:
    if ends:
        more = f" and {len(ends) - _PORTS_NAMED} more" if len(ends) > _PORTS_NAMED else ""
        raise FleetError(
            f"After {client.timeout:g} s, UFM {complaint}: {', '.join(map(names.name, ends[:_PORTS_NAMED]))}{more}. "
            "Check that its subnet manager runs, with hm_unhealthy_ports_checks TRUE in opensm.conf."
        )
