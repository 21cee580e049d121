"""Turn each end in a plan into a port of the fabric."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from ....module_utils._core.errors import FleetError
from ....module_utils._fabric.labels import TWIN_PORT_COUNT, has_twin_ports
from ....module_utils._fabric.model import End, Fabric, Node
from ..._sheets.problems import Problem, SheetError
from .directory import Directory, Names, as_guid, family
from .layout import Layout
from .plan import Plan, PlannedCable, PlannedEnd
from .ports import PLAIN, TWIN, Port, on_switch
from .settings import Settings

_MOST_PORTS_OF_AN_ADAPTER = 2
_HOST_AND_DEVICE = re.compile(r"(\S+) ([^\W\d]\S*)")


def lay_out(fabric: Fabric, plan: Plan, settings: Settings) -> Layout:
    """Refuse the plan with all its problems: those of its cells, and those that only the fabric shows."""
    layout = Layout(fabric)
    binder = _Binder(layout, plan, settings)
    problems: dict[str, list[Problem]] = defaultdict(list)
    for planned in plan.cables:
        ends = []
        for written in planned.ends:
            try:
                ends.append(binder.end(written))
            except FleetError as error:
                problems[planned.source].append(Problem(str(error), planned.row))
        if len(ends) == len(planned.ends) and (conflict := _enter(layout, planned, *ends)):
            problems[planned.source].append(Problem(conflict, planned.row))
    if refusals := [*plan.refusals, *(str(SheetError(source, own)) for source, own in problems.items())]:
        raise FleetError("\n".join(refusals))
    if not fabric.gaps and all(layout.is_absent(end.guid) for end in layout.expected):
        raise FleetError(f"Nothing that {plan.name} names is in this fabric. Check that it is the right plan.")
    return layout


def _enter(layout: Layout, planned: PlannedCable, one: End, other: End) -> str | None:
    """Return what keeps it out. A cable may be listed from both ends."""
    if one == other:
        return "Both ends are the same port. Correct one."
    for near, far in ((one, other), (other, one)):
        if layout.expected.get(near, far) != far:
            earlier = layout.rows[near].row_seen_from(planned)
            return f"{layout.port(near)} has another cable in {earlier}. Correct one of the two."
    if one not in layout.expected:
        layout.expected[one], layout.expected[other] = other, one
        layout.rows[one] = layout.rows[other] = planned
    return None


class _Binder:
    def __init__(self, layout: Layout, plan: Plan, settings: Settings) -> None:
        self._layout, self._plan, self._settings = layout, plan, settings
        self._directory = Directory(layout.fabric)
        self._inventory = Names((host, host) for host in settings.inventory_names)
        self._found: dict[tuple[str, str], tuple[Node | str, Port | None]] = {}
        self._placed: set[tuple[str, str]] = set()

    def end(self, written: PlannedEnd) -> End:
        key = (written.name.casefold(), written.port.chip)
        if key not in self._found:
            self._found[key] = self._present(written) or self._absent(written)
        owner, port = self._found[key]
        if isinstance(owner, str):
            end = self._on_host(owner, written, port)
        elif owner.is_switch:
            end = End(owner.guid, on_switch(owner, written.port))
        else:
            # Beside an adapter's GUID, a plan may still number the host's ports.
            is_own = port or owner.port_count > 1 or len(self._ports_of(written)) > 1
            end = self._on_adapter(owner.guid, (port or written.port).number if is_own else None)
        if (written.rack or written.unit) and key not in self._placed:
            self._placed.add(key)
            self._layout.suggest_position(self._layout.device(end), written.rack, written.unit)
        return end

    def _present(self, written: PlannedEnd) -> tuple[Node | str, Port | None] | None:
        """A node or a host's name, with the port if the name has that too."""
        name = written.name
        if found := self._directory.switch(name, written.port.chip) or self._directory.hosts.get(name):
            return found, None
        if (guid := as_guid(name)) and (owner := self._directory.by_guid(guid)):
            return owner[0], Port(owner[1]) if owner[1] else None
        host, device = _host_and_device(written)
        if device and (known := self._directory.hosts.get(host)):
            return known, device
        return None

    def _absent(self, written: PlannedEnd) -> tuple[Node | str, Port | None]:
        name, guid = written.name, as_guid(written.name)
        if self._seems_a_switch(written):
            alike = self._directory.switch_families.get(family(name))
            has_twins = any(port.form == TWIN for port in self._ports_of(written)) or (alike and has_twin_ports(alike))
            ports = TWIN_PORT_COUNT if has_twins else 0
            return self._layout.absent_switch(guid or name, written.port.chip, as_guid(written.guid), ports), None
        if guid:
            return self._layout.absent_adapter(guid), None
        host, device = _host_and_device(written)
        if known := self._inventory.get(host):
            listed = self._settings.inventory_host(known)
            self._layout.suggest_position(known, listed.rack, listed.unit)
        return known or host, device

    def _seems_a_switch(self, written: PlannedEnd) -> bool:
        """A plan does not say what a device is, and this one is not there to be asked."""
        ports, host = self._ports_of(written), _host_and_device(written)[0]
        if any(port.device or port.number is None for port in ports) or self._inventory.get(host):
            return False
        uses = self._uses[written.name.casefold()]
        has_high_ports = any(port.chip or (port.number or 0) > _MOST_PORTS_OF_AN_ADAPTER for port in ports)
        has_hosts = any(far.port.device or self._directory.hosts.get(far.name) for _, far in uses)
        if as_guid(written.name):
            return has_hosts or (has_high_ports and len(ports) > 1)
        if family(written.name) in self._directory.switch_families:
            return True
        if family(host) in self._directory.host_families:
            return False
        return has_hosts or has_high_ports or self._names_devices

    def _ports_of(self, written: PlannedEnd) -> set[Port]:
        """All that the plan gives to this device."""
        return {near.port for near, _ in self._uses[written.name.casefold()]}

    def _on_host(self, host: str, written: PlannedEnd, in_name: Port | None) -> End:
        port, given = written.port, self._settings.host_ports
        device = (in_name or port).device
        if mapped := given.get((device, port.number)):
            return self._on_adapter(self._layout.adapter(host, mapped), None)
        if port.chip or port.form != PLAIN:
            raise FleetError(
                "This looks like a switch's port, but the device is a host. "
                "Write its adapter, such as mlx5_0, or give each port's device in `host_ports`."
            )
        if device:
            device = given.get((device, None), device)
            return self._on_adapter(self._layout.adapter(host, device), port.number)
        return self._on_adapter(self._numbered_adapter(host, written), None)

    def _numbered_adapter(self, host: str, written: PlannedEnd) -> str:
        number = written.port.number
        own = self._directory.adapters_of.get(host, [])
        by_rail = {node.rail: node.guid for node in own if node.rail is not None}
        rail = -1 if number is None or self._settings.host_ports else number - self._first_host_port
        if rail in by_rail:
            return by_rail[rail]
        if rail >= 0 and (by_rail or not own):
            devices = dict(enumerate(self._settings.inventory_host(host).rails)) or self._directory.device_of_rail
            return self._layout.adapter(host, devices.get(rail, f"port {number}"))
        if len(own) <= 1 and len(self._ports_of(written)) == 1:
            return own[0].guid if own else self._layout.adapter(host, "adapter")
        which = "a host's port is empty" if number is None else f"port {number} of a host could be any adapter"
        raise FleetError(
            f"Here {which}. Write the device, such as mlx5_3, or give each port's device in `host_ports`, "
            "or let fabric_info take the rails from the hosts' profile."
        )

    def _on_adapter(self, guid: str, number: int | None) -> End:
        if number == 2 and self._layout.nodes[guid].port_count != 1:
            return End(guid, 2)
        is_on_second = number is None and End(guid, 1) not in self._layout.actual
        return End(guid, 2 if is_on_second and End(guid, 2) in self._layout.actual else 1)

    @cached_property
    def _first_host_port(self) -> int:
        """No switch has a port 0, so a plan with one counts its hosts' ports from there."""
        return 0 if any(end.port.number == 0 for planned in self._plan.cables for end in planned.ends) else 1

    @cached_property
    def _names_devices(self) -> bool:
        """Then a port that is only a number is a switch's."""
        return any(end.port.device for planned in self._plan.cables for end in planned.ends)

    @cached_property
    def _uses(self) -> dict[str, list[tuple[PlannedEnd, PlannedEnd]]]:
        uses = defaultdict(list)
        for planned in self._plan.cables:
            for near, far in (planned.ends, planned.ends[::-1]):
                uses[near.name.casefold()].append((near, far))
        return uses


def _host_and_device(written: PlannedEnd) -> tuple[str, Port | None]:
    """`gpu001 mlx5_0` is both, and `GPU 001` only a host."""
    both = _HOST_AND_DEVICE.fullmatch(written.name)
    return (both[1], Port(device=both[2].casefold())) if both else (written.name, None)
