"""A fabric as one discovery saw it. Every source fills this model, and everything else reads it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

SWITCH = "switch"
ADAPTER = "adapter"

ACTIVE = "active"
INACTIVE = "inactive"
"""The cable has trained, but no subnet manager has brought the link up."""
ISOLATED = "isolated"
"""The cable has trained, but UFM routes nothing over it."""

LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}


class End(NamedTuple):
    """A port, by its node's GUID as `normalize_guid` spells it. Names and LIDs change, and these do not."""

    guid: str
    port: int

    def __str__(self) -> str:
        return f"{self.guid}/{self.port}"


Cable = tuple[End, End]
"""A link's identity: its ends, in the order that `cable` gives them."""


def cable(one: End, other: End) -> Cable:
    return (one, other) if one < other else (other, one)


def is_aggregation_node(description: str | None) -> bool:
    """A switch's SHARP aggregation node shows as an adapter."""
    return "aggregation node" in (description or "").lower()


@dataclass
class Node:
    """A switch chip or an adapter."""

    guid: str
    kind: str
    description: str
    """As the source shows it. It may be a factory's text that hundreds share."""
    port_count: int = 0
    """Zero if the source does not say."""
    system_guid: str | None = None
    """The chips of one chassis share it."""
    name: str = ""
    """What people call it: `leaf-3`, `spine-1/L16/U2`, `gpu007 mlx5_3`, or failing that its GUID. See `labels.py`."""
    host: str | None = None
    device: str | None = None
    rail: int | None = None
    """An adapter's place among its host's compute adapters, from 0. Only an inventory can tell."""
    rack: str | None = None
    unit: int | None = None

    @property
    def is_switch(self) -> bool:
        return self.kind == SWITCH

    @property
    def is_host_adapter(self) -> bool:
        return self.kind == ADAPTER and not is_aggregation_node(self.description)

    @property
    def chassis(self) -> str:
        """The same for all chips of one switch."""
        return self.system_guid or self.guid


class Link(NamedTuple):
    ends: Cable
    width: int
    """Lanes. Zero if the source does not say."""
    speed: str
    """A key of `LANE_GBPS`, or empty."""
    state: str = ACTIVE

    @property
    def gbps(self) -> float:
        return self.width * LANE_GBPS.get(self.speed, 0)

    @property
    def rate(self) -> str:
        """Such as `4xNDR`."""
        return f"{self.width or '?'}x{self.speed or '?'}"

    def far_end(self, near: End) -> End:
        return self.ends[1] if near == self.ends[0] else self.ends[0]


class Manager(NamedTuple):
    """A subnet manager. On a switch, its port is 0."""

    end: End
    is_master: bool


@dataclass
class Fabric:
    """Do not change its nodes or links once a property has been read: use `dataclasses.replace`."""

    nodes: dict[str, Node]
    links: list[Link]
    lids: dict[End, int] = field(default_factory=dict)
    """Of each adapter's ports and each switch's port 0, where one has been assigned."""
    port_guids: dict[End, str] = field(default_factory=dict)
    """Of the adapters' ports whose GUID is not their node's."""
    disabled_ports: list[End] = field(default_factory=list)
    """Switch ports that are down because somebody turned them off."""
    managers: list[Manager] = field(default_factory=list)
    """A saved file names none."""
    origin: End | None = None
    """The port from which the diagnostic tools looked."""
    routing: str | None = None
    """The engine that computed the present routes, such as `ftree`. None if that could not be learnt."""
    gaps: list[str] = field(default_factory=list)
    """Why this may not be the whole fabric, in sentences. With any, what is absent is unknown, not missing."""
    source: str = "file"
    taken_at: float = 0

    @cached_property
    def link_at(self) -> dict[End, Link]:
        return {end: link for link in self.links for end in link.ends}

    @cached_property
    def peers(self) -> dict[str, dict[int, End]]:
        """For each node, what is at the far end of each of its ports that has a link."""
        peers: dict[str, dict[int, End]] = {guid: {} for guid in self.nodes}
        for link in self.links:
            one, other = link.ends
            peers[one.guid][one.port] = other
            peers[other.guid][other.port] = one
        return peers

    @property
    def switches(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.is_switch]

    def lid_of(self, end: End) -> int | None:
        return self.lids.get(End(end.guid, 0) if self.nodes[end.guid].is_switch else end)

    def port_guid_of(self, end: End) -> str:
        return self.port_guids.get(end, end.guid)

    def hosts_on(self, ends: Iterable[End]) -> list[str]:
        """The hosts to which any of these ports belongs."""
        nodes = (self.nodes.get(end.guid) for end in ends)
        return sorted({node.host for node in nodes if node and node.host})

    def is_cable(self, link: Link) -> bool:
        """Links to an aggregation node, and between the chips of a chassis, are nothing that anyone can unplug."""
        one, other = (self.nodes[end.guid] for end in link.ends)
        if one.is_switch and other.is_switch:
            return one is other or one.system_guid is None or one.system_guid != other.system_guid
        return one.is_host_adapter or other.is_host_adapter
