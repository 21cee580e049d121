"""Read all that the checks need. A section that cannot be read costs only its own checks."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..._core.deadline import Deadline
from ..._core.errors import FleetError, explain
from ..._core.steps import Step
from ..documents import text
from ..errors import FailedReadError, UnavailableError, WrongPasswordError
from ..server import Server, serial_of
from ..visit import Visit
from .cooling import read_cooling
from .drives import read_drives
from .logs import Logs
from .parts import read_adapters, read_dimms, read_ports, read_power_supplies, read_processors
from .readings import Readings, health_of, parse_time

_TIMEOUTS_IN_ALL = 5


def survey_step(visit: Visit, timeout: float) -> Step:
    """As one string, which Ansible passes on without walking through thousands of parts."""
    readings = _Survey(visit.server, visit.target.fields["log_entries"]).take(Deadline(timeout * _TIMEOUTS_IN_ALL))
    return Step(result={"readings": readings.to_json()})


class _Survey:
    def __init__(self, server: Server, log_entries: int) -> None:
        self._server = server
        self._logs = Logs(server)
        self._log_entries = log_entries
        system = server.system
        stage = text(system, "BootProgress", "LastState")
        self._readings = Readings(
            serial=serial_of(system),
            model=text(system, "Model"),
            power_state=server.power_state,
            boot_progress=None if stage == "None" or server.power_state == "off" else stage,
            in_post=server.in_post,
            keeps_inventory=(text(system, "Manufacturer") or "").startswith("Dell"),
            health=health_of(system),
        )

    def take(self, deadline: Deadline) -> Readings:
        unread, gave_up = self._readings.unread, None
        for sections, read in self._sections().items():
            if not gave_up and deadline.expired:
                gave_up = f"The BMC took more than {deadline.seconds:g} s in all. Restart it, or raise the timeout."
            if gave_up:
                unread.update(dict.fromkeys(sections, gave_up))
                continue
            try:
                read()
            except Exception as error:
                unread.update(dict.fromkeys(sections, explain(error)))
                # Each further request would wait as long, or count towards a lockout.
                if isinstance(error, (UnavailableError, WrongPasswordError)) and not isinstance(error, FailedReadError):
                    gave_up = explain(error)
        return self._readings

    def _sections(self) -> dict[tuple[str, ...], Callable[[], None]]:
        """The log comes last, because it is the slowest."""
        server, readings = self._server, self._readings
        return {
            ("power_supplies",): lambda: readings.parts.update(read_power_supplies(server)),
            ("clock",): self._read_clock,
            ("fans", "temperatures"): lambda: readings.sensors.update(read_cooling(server)),
            ("cpus", "gpus"): lambda: readings.parts.update(read_processors(server)),
            ("dimms",): lambda: readings.parts.update(read_dimms(server)),
            ("drives", "drive_controllers"): lambda: readings.parts.update(read_drives(server)),
            ("adapters",): lambda: readings.parts.update(read_adapters(server)),
            ("ports",): lambda: readings.ports.extend(read_ports(server)),
            ("faults",): self._read_faults,
            ("log",): self._read_log,
        }

    def _read_clock(self) -> None:
        clock = self._readings.clock = parse_time(text(self._server.manager, "DateTime"))
        self._readings.clock_offset = None if clock is None else clock - time.time()

    def _read_faults(self) -> None:
        intrusion = text(self._server.chassis, "PhysicalSecurity", "IntrusionSensor")
        self._readings.is_open = intrusion in ("HardwareIntrusion", "TamperingDetected")
        self._readings.faults = self._logs.faults()

    def _read_log(self) -> None:
        if not self._log_entries:
            raise FleetError("It was not asked for.")
        self._readings.log = self._logs.newest(self._log_entries)
