"""Everything that one look at the fabric's health reads. What cannot be read does not keep the rest from being read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .._core.errors import FleetError
from .connection import DIAGS, UFM, Connection
from .counters import read_counters
from .diags.sensors import sensors_with_diags
from .labels import has_twin_ports, twin_port
from .model import End, Fabric, Node
from .port_counters import TEMPERATURE, Counters
from .sensors import SwitchSensors
from .ufm.client import NoDataError, RefusedError, UfmClient
from .ufm.event_log import Event, read_alarm_records, read_event_log, read_event_records
from .ufm.ports import PortNames
from .ufm.sensors import read_cable_serials, read_sensors, read_transceivers

COUNTERS = "counters"
EVENTS = "events"
ALARMS = "alarms"
SENSORS = "sensors"
TRANSCEIVERS = "transceivers"


@dataclass
class Look:
    counters: Counters = field(default_factory=Counters)
    events: list[Event] | None = None
    """The end of UFM's log, oldest first. None if it was not read."""
    alarms: list[Event] = field(default_factory=list)
    sensors: dict[str, SwitchSensors] = field(default_factory=dict)
    """By the switch's GUID, or its chassis's."""
    transceivers: dict[End, float] = field(default_factory=dict)
    """Their temperatures."""
    cable_serials: dict[str, str] = field(default_factory=dict)
    """By `GUID/PORT`."""
    unread: dict[str, str] = field(default_factory=dict)
    """What should have been read and could not, with the reason."""
    not_checked: dict[str, str] = field(default_factory=dict)
    """What this source does not offer, with the reason."""

    def to_data(self) -> dict[str, Any]:
        sensors = {guid: vars(readings) for guid, readings in self.sensors.items()}
        transceivers = [[*end, degrees] for end, degrees in self.transceivers.items()]
        return {**vars(self), "counters": self.counters.to_data(), "sensors": sensors, "transceivers": transceivers}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Look:
        return cls(
            Counters.from_data(data["counters"]),
            None if data["events"] is None else [Event(*event) for event in data["events"]],
            [Event(*alarm) for alarm in data["alarms"]],
            {guid: SwitchSensors.from_data(readings) for guid, readings in data["sensors"].items()},
            {End(guid, port): degrees for guid, port, degrees in data["transceivers"]},
            dict(data["cable_serials"]),
            dict(data["unread"]),
            dict(data["not_checked"]),
        )


def take_look(connection: Connection, fabric: Fabric) -> Look:
    look = Look()
    with _reading(look, COUNTERS):
        look.counters = read_counters(connection, fabric)
    if connection.source == UFM:
        _ask_ufm(UfmClient(connection), fabric, look)
    elif connection.source == DIAGS:
        _ask_switches(connection, fabric, look)
    return look


def _ask_ufm(client: UfmClient, fabric: Fabric, look: Look) -> None:
    with _reading(look, EVENTS):
        look.events = _events(client)
    with _reading(look, ALARMS):
        look.alarms = read_alarm_records(client.read_records("/app/alarms"))
    with _reading(look, SENSORS):
        look.sensors = read_sensors(client.read_records("/resources/systems", type="switch", chassis="true"))
    look.transceivers = {
        end: port.gauges[TEMPERATURE] for end, port in look.counters.ports.items() if TEMPERATURE in port.gauges
    }
    if not look.transceivers:
        with _reading(look, TRANSCEIVERS):
            ports = client.read_records("/resources/ports", cable_info="true")
            names = PortNames(fabric.port_guids)
            look.transceivers, look.cable_serials = read_transceivers(ports, names), read_cable_serials(ports, names)


def _events(client: UfmClient) -> list[Event]:
    try:
        text = client.read_log("Event")
    except (NoDataError, RefusedError):
        # The list is much shorter than the log, but any user may read it.
        return read_event_records(client.read_records("/app/events"))
    events = read_event_log(text)
    if text.strip() and not events:
        raise FleetError("UFM's event log is in a layout that is not known here. Please report its version.")
    return events


def _ask_switches(connection: Connection, fabric: Fabric, look: Look) -> None:
    outcomes = sensors_with_diags(connection, fabric)
    if outcomes is None:
        look.not_checked[SENSORS] = "Temperatures, fans and supplies were not checked: that needs ibswinfo or UFM."
        return
    look.sensors = outcomes.results
    for guid, sensors in look.sensors.items():
        for cage, degrees in sensors.cages.items():
            look.transceivers.update({End(guid, port): degrees for port in _ports_in(fabric.nodes[guid], cage)})
    if outcomes.failures:
        guid, reason = next(iter(outcomes.failures.items()))
        share = f"{len(outcomes.failures)} of {len(fabric.switches)}"
        look.unread[SENSORS] = f"{share} switches gave no readings, such as {fabric.nodes[guid].name}: {reason}"


def _ports_in(switch: Node, cage: int) -> list[int]:
    return [twin_port(cage, half) for half in (1, 2)] if has_twin_ports(switch) else [cage]


@contextmanager
def _reading(look: Look, part: str) -> Iterator[None]:
    try:
        yield
    except FleetError as error:
        look.unread[part] = str(error)
