"""Put UFM's lists together into a fabric, and note where they contradict each other."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..model import (
    ACTIVE,
    ADAPTER,
    INACTIVE,
    ISOLATED,
    SWITCH,
    Cable,
    End,
    Fabric,
    Link,
    Manager,
    Node,
    cable,
    is_aggregation_node,
)
from .nodes import adapter_port_guids, node_of
from .ports import Isolation, PortNames
from .resources import DISABLED, DOWN, MASTER, System, link_from, port_from, system_from

Records = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Lists:
    systems: Records
    ports: Records
    links: Records | None
    """None if UFM did not give them."""
    isolations: Mapping[End, Isolation]


def fabric_from(lists: Lists) -> Fabric:
    """Its `gaps` are the contradictions. Of a host that runs a manager, every linked port counts as the manager's."""
    return _Topology(lists).fabric()


class _Topology:
    """Until `fabric` renames them, ends are by the port's GUID, as UFM has them."""

    def __init__(self, lists: Lists) -> None:
        self._lists = lists
        self._systems = {system.guid: system for system in map(system_from, lists.systems) if system}
        self._ports = {port.end: port for port in map(port_from, lists.ports) if port}
        self._isolations = lists.isolations
        self._port_guids = adapter_port_guids(self._systems, self._ports)
        self._names = PortNames(self._port_guids)

    def fabric(self) -> Fabric:
        fabric = Fabric({}, [], gaps=list(self._contradictions()))
        for ends in sorted(self._cables):
            fabric.links.append(self._link(ends))
            for near, far in (ends, ends[::-1]):
                self._add_end(fabric, near, far)
        fabric.port_guids = {end: guid for end, guid in self._port_guids.items() if end.guid in fabric.nodes}
        fabric.disabled_ports = sorted(
            end
            for end, port in self._ports.items()
            if port.physical_state == DISABLED and end.guid in fabric.nodes and fabric.nodes[end.guid].is_switch
        )
        fabric.managers = list(self._managers(fabric))
        return fabric

    @cached_property
    def _cables(self) -> set[Cable]:
        """Those on which the ports at both ends agree, and the isolated ones that nothing speaks against."""
        cables = {
            cable(end, far)
            for end, far in self._peers.items()
            if self._system_at(end) and (self._is_mutual(end, far) or self._leads_to_aggregation_node(end))
        }
        taken = {end for ends in cables for end in ends}
        for isolation in set(self._isolations.values()):
            ends = isolation.ends
            if (
                isolation.peer
                and taken.isdisjoint(ends)
                and all(self._system_at(end) and self._is_up(end) for end in ends)
            ):
                cables.add(cable(isolation.unhealthy, isolation.peer))
                taken.update(ends)
        return cables

    @cached_property
    def _peers(self) -> dict[End, End]:
        """A port that is down may still name its last peer."""
        return {end: port.peer for end, port in self._ports.items() if port.peer and self._is_up(end)}

    @cached_property
    def _highest_ports(self) -> dict[str, int]:
        listed = (end for system in self._systems.values() for end in system.ports)
        return dict(sorted({*listed, *self._ports}))

    def _is_up(self, end: End) -> bool:
        return self._ports[end].physical_state not in (DOWN, DISABLED)

    def _is_mutual(self, end: End, far: End) -> bool:
        return self._peers.get(far) == end and self._system_at(far) is not None

    def _leads_to_aggregation_node(self, end: End) -> bool:
        port = self._ports[end]
        return port.peer not in self._ports and is_aggregation_node(port.peer_description or port.peer_system_name)

    def _system_at(self, end: End) -> System | None:
        port = self._ports.get(end)
        return self._systems.get(port.system_guid or end.guid) if port else None

    def _link(self, ends: Cable) -> Link:
        ports = [self._ports[end] for end in ends if end in self._ports]
        state = ACTIVE if {port.logical_state for port in ports} - {None} == {ACTIVE} else INACTIVE
        listed = filter(None, map(self._isolations.get, ends))
        if any(set(each.ends) <= set(ends) and (each.was_ordered or state != ACTIVE) for each in listed):
            state = ISOLATED
        width = min((port.width for port in ports if port.width), default=0)
        speed = next((port.speed for port in ports if port.speed), "")
        return Link(cable(*map(self._names.of_node, ends)), width, speed, state)

    def _add_end(self, fabric: Fabric, near: End, far: End) -> None:
        end, port, system = self._names.of_node(near), self._ports.get(near), self._system_at(near)
        if end.guid not in fabric.nodes:
            if port and system:
                node = node_of(end.guid, port, system, self._highest_ports[near.guid])
            else:
                node = Node(end.guid, ADAPTER, self._ports[far].peer_description or "Aggregation Node")
            fabric.nodes[end.guid] = node
        if lid := port.lid if port else self._ports[far].peer_lid:
            fabric.lids[End(end.guid, 0) if fabric.nodes[end.guid].is_switch else end] = lid

    def _managers(self, fabric: Fabric) -> Iterator[Manager]:
        """UFM names the system and not the port. The first LID that a manager gives out is its own."""
        for system in self._systems.values():
            if not system.manager:
                continue
            ports = sorted(
                (port for port in self._ports.values() if port.system_guid == system.guid),
                key=lambda port: (port.lid is None, port.lid, port.end),
            )
            ends = [end for port in ports if (end := self._names.of_node(port.end)) in fabric.link_at]
            if system.type == SWITCH:
                ends = [End(end.guid, 0) for end in ends[:1]]
            yield from (Manager(end, system.manager == MASTER and end == ends[0]) for end in ends)

    def _contradictions(self) -> Iterator[str]:
        lists = self._lists
        if unread := len(lists.systems) - len(self._systems) + len(lists.ports) - len(self._ports):
            yield f"{unread:,} of UFM's systems and ports have no GUID, or one that another has too."
        cabled = {end for ends in self._cables for end in ends}
        strays = [end for end in self._peers if not self._system_at(end)]
        yield from self._gap("ports belong to no system in UFM's list", strays)
        one_sided = [end for end in self._peers.keys() - cabled - self._isolations.keys() if self._system_at(end)]
        yield from self._gap("ports name a peer that UFM lacks, or that names another", one_sided)
        portless = [
            system.ports[0]
            for system in self._systems.values()
            if system.type == SWITCH and system.state == ACTIVE and system.ports
            if not any(end in self._ports for end in system.ports)
        ]
        yield from self._gap("active switches have none of their ports in UFM's list", portless)
        if lists.links is not None:
            yield from self._against_links(lists.links)

    def _against_links(self, records: Records) -> Iterator[str]:
        links = list(map(link_from, records))
        if unread := links.count(None):
            yield f"{unread:,} of UFM's links do not name their ports."
        listed = {cable(*ends) for ends in links if ends}
        unbacked = [one for one, other in listed - self._cables if not self._isolations.keys() & {one, other}]
        yield from self._gap("of UFM's links are not in its list of ports", unbacked)
        unlisted = [ends[0] for ends in self._cables - listed if self._must_be_listed(ends)]
        yield from self._gap("active links between UFM's ports are not in its list of links", unlisted)

    def _must_be_listed(self, ends: Cable) -> bool:
        one, other = map(self._system_at, ends)
        is_inside = one is other or None in (one, other)
        return not is_inside and self._link(ends).state == ACTIVE

    def _gap(self, what: str, ends: Collection[End]) -> Iterator[str]:
        if ends:
            yield f"UFM contradicts itself: {len(ends):,} {what}, such as {PortNames().name(min(ends))}."
