"""A plan in the fabric's own terms: which port should lead to which."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ....module_utils._fabric.labels import port_and_position, port_name, position
from ....module_utils._fabric.model import ADAPTER, SWITCH, Cable, End, Fabric, Node
from .plan import PlannedCable


class Layout:
    """What the plan has and the fabric lacks gets a node here, whose name serves as its GUID if it has none."""

    def __init__(self, fabric: Fabric) -> None:
        self.fabric = fabric
        self.nodes = dict(fabric.nodes)
        self.expected: dict[End, End] = {}
        self.rows: dict[End, PlannedCable] = {}
        self.actual = {near: far for link in fabric.links for near, far in (link.ends, link.ends[::-1])}
        self._floor = Fabric(self.nodes, [])
        self._disabled: dict[str, list[End]] = {}
        for end in fabric.disabled_ports:
            self._disabled.setdefault(end.guid, []).append(end)
        self._adapters: dict[tuple[str, str], str] = {}
        self._planned_positions: dict[str, tuple[str | None, int | None]] = {}
        for node in fabric.nodes.values():
            if node.host and node.device and not self.is_nameless(node.guid):
                self._adapters[node.host, node.device.casefold()] = node.guid

    def adapter(self, host: str, device: str) -> str:
        key = (host, device.casefold())
        if key not in self._adapters:
            name = self._adapters[key] = f"{host} {device}"
            self.nodes[name] = Node(name, ADAPTER, name, name=name, host=host, device=device)
        return self._adapters[key]

    def absent_adapter(self, guid: str) -> Node:
        return self.nodes.setdefault(guid, Node(guid, ADAPTER, guid, name=guid))

    def absent_switch(self, name: str, chip: str, guid: str | None, port_count: int) -> Node:
        """The chips of a chassis have its name as their system's GUID."""
        key = guid if guid and not chip else name + chip
        node = Node(key, SWITCH, name + chip, port_count, system_guid=name if chip else None, name=name + chip)
        return self.nodes.setdefault(key, node)

    def suggest_position(self, device: str, rack: str | None, unit: int | None) -> None:
        """For a device whose rack the graph does not know."""
        if rack or unit:
            self._planned_positions.setdefault(device, (rack, unit))

    def device(self, end: End) -> str:
        """What stands in a rack: a host, by its name, or else a node, by its GUID."""
        return self.nodes[end.guid].host or end.guid

    def is_switch(self, end: End) -> bool:
        return self.nodes[end.guid].is_switch

    def joins_switches(self, ends: Cable) -> bool:
        return self.is_switch(ends[0]) and self.is_switch(ends[1])

    def is_absent(self, guid: str) -> bool:
        return guid not in self.fabric.nodes

    def is_nameless(self, guid: str) -> bool:
        """It has a factory's description, or one that another node has too."""
        return not self.is_absent(guid) and self.nodes[guid].name.endswith(guid)

    @cached_property
    def linked_devices(self) -> dict[str, list[End]]:
        """Each with its ports that have a link."""
        devices: dict[str, list[End]] = {}
        for end in self.actual:
            devices.setdefault(self.device(end), []).append(end)
        return devices

    def disabled_on(self, switch: str) -> list[End]:
        return self._disabled.get(switch, [])

    def placed(self, end: End) -> Node:
        """The node, with the best position that is known for its device."""
        node = self.nodes[end.guid]
        if not node.rack:
            device = self.device(end)
            rack, unit = self._host_positions.get(device) or self._planned_positions.get(device, (None, None))
            node = self.nodes[end.guid] = replace(node, rack=rack, unit=node.unit or unit)
        return node

    def port(self, end: End) -> str:
        return port_name(self._floor, end)

    def port_and_position(self, end: End) -> str:
        self.placed(end)
        return port_and_position(self._floor, end)

    def device_name(self, end: End) -> str:
        node = self.nodes[end.guid]
        return node.host or node.name

    def device_and_position(self, end: End) -> str:
        where = position(self.placed(end))
        return self.device_name(end) + (f" ({where})" if where else "")

    def hosts_on(self, cables: list[Cable]) -> list[str]:
        return self._floor.hosts_on(end for ends in cables for end in ends)

    def switch_first(self, ends: Cable) -> Cable:
        one, other = ends
        return (one, other) if self.is_switch(one) and not self.is_absent(one.guid) else (other, one)

    @cached_property
    def _host_positions(self) -> dict[str, tuple[str | None, int | None]]:
        return {node.host: (node.rack, node.unit) for node in self.fabric.nodes.values() if node.host and node.rack}
