"""The server's parts, sensors and log."""

from typing import ClassVar

from .event_log import EventLog
from .hardware_faults import HARDWARE_FAULTS, Event
from .https import Json
from .machine import Machine
from .parts import parts
from .resources import CHASSIS, ROOT, SYSTEM, collection, health, link
from .sensors import sensors
from .service import Service, merge


class Hardware(Service):
    """A fault is logged when the next request finds it planted, as a real BMC logs one at its next poll."""

    FAULTS: ClassVar[dict[str, str]] = {name: fault.description for name, fault in HARDWARE_FAULTS.items()}

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.log = EventLog()
        self._built_for: object = None
        self._resources: dict[str, Json] = {}

    def resources(self) -> dict[str, Json]:
        planted = [name for name in HARDWARE_FAULTS if name in self.machine.faults]
        events = [event for name in planted for event in HARDWARE_FAULTS[name].events]
        self.log.follow(events)
        # Every request asks, and a lab has hundreds of BMCs.
        state = (planted, self.machine.powered, self.log.changes)
        if state != self._built_for:
            self._built_for, self._resources = state, self._build(events)
        return self._resources

    def _build(self, events: list[Event]) -> dict[str, Json]:
        severities = {event.severity for event in events}
        worst = next((severity for severity in ("Critical", "Warning") if severity in severities), "OK")
        status = {**health(worst), "HealthRollup": worst}
        intrusion = "HardwareIntrusion" if "intrusion" in self.machine.faults else "Normal"
        chassis = {
            **{name: link(f"{CHASSIS}/{name}") for name in ["NetworkAdapters", "Power", "Thermal"]},
            "PhysicalSecurity": {"IntrusionSensor": intrusion},
            "Status": status,
        }
        tree = {SYSTEM: {"Status": status}, **collection(f"{ROOT}/Chassis", {"System.Embedded.1": chassis})}
        for more in (parts(self.machine), sensors(self.machine), self.log.resources()):
            merge(tree, more)
        return tree
