"""The BMC's clock and its time servers."""

from datetime import UTC, datetime, timedelta, timezone
from typing import ClassVar

from .https import Json, Reply, Request
from .machine import Machine
from .messages import RefusedError, success
from .resources import MANAGER, link
from .service import Service

PROTOCOLS = f"{MANAGER}/NetworkProtocol"
TIME_SERVICE = f"{MANAGER}/Oem/Dell/DellTimeService"
MANAGE_TIME = f"{TIME_SERVICE}/Actions/DellTimeService.ManageTime"

_DEAD_BATTERY_LAG = timedelta(days=7 * 365)
_SERVER_SLOTS = 3
_MESSAGES = {
    "ArraySizeTooLong": (400, "The array provided for property {0} exceeds the size limit {1}."),
    "PropertyValueFormatError": (400, "The value '{1}' for the property {0} is of a different format."),
    "RAC059": (400, "Unable to configure iDRAC time because Network Time Protocol (NTP) is enabled."),
}


class Clock(Service):
    FAULTS: ClassVar[dict[str, str]] = {
        "wrong_clock": "The clock is years behind and does not keep what is set, as with a dead battery.",
    }

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.offset_seconds = 0.0
        """How far the clock is ahead. No time server ever answers, so only setting the clock corrects it."""
        self.zone = timezone(timedelta(hours=-5))
        """An iDRAC leaves the factory on US Central time."""
        self.ntp_enabled = False
        self.ntp_servers: list[str] = []

    def now(self) -> datetime:
        """What the BMC believes, and stamps its log with."""
        is_dead = "wrong_clock" in self.machine.faults
        return datetime.now(self.zone) + (-_DEAD_BATTERY_LAG if is_dead else timedelta(seconds=self.offset_seconds))

    def resources(self) -> dict[str, Json]:
        now = self.now().isoformat(timespec="seconds")
        ntp = {"NTPServers": list(self.ntp_servers), "ProtocolEnabled": self.ntp_enabled}
        return {
            MANAGER: {
                "DateTime": now,
                "DateTimeLocalOffset": now[-len("+00:00") :],
                "Links": {"Oem": {"Dell": {"DellTimeService": link(TIME_SERVICE)}}},
                "NetworkProtocol": link(PROTOCOLS),
            },
            PROTOCOLS: {"NTP": ntp},
            TIME_SERVICE: {"Actions": {"#DellTimeService.ManageTime": {"target": MANAGE_TIME}}},
        }

    def write(self, request: Request) -> Reply | None:
        writers = {
            ("PATCH", MANAGER): self._patch_manager,
            ("PATCH", PROTOCOLS): self._patch_protocols,
            ("POST", MANAGE_TIME): self._manage_time,
        }
        writer = writers.get((request.method, request.path))
        if writer is None:
            return None
        if not isinstance(request.body, dict):
            raise RefusedError("MalformedJSON")
        return writer(request.body)

    def _patch_manager(self, body: Json) -> Reply:
        self._refuse_others(body, "DateTime")
        return self._set_time("DateTime", body.get("DateTime"))

    def _manage_time(self, body: Json) -> Reply:
        if body.get("GetRequest"):
            return Reply(200, {"TimeData": self.now().isoformat(timespec="seconds")})
        self._refuse_others(body, "GetRequest", "TimeData")
        return self._set_time("TimeData", body.get("TimeData"))

    def _set_time(self, name: str, value: object) -> Reply:
        if self.ntp_enabled:
            raise RefusedError("RAC059", among=_MESSAGES)
        try:
            moment = datetime.strptime(str(value), "%Y-%m-%dT%H:%M:%S%z")
        except ValueError:
            raise RefusedError("PropertyValueFormatError", name, value, among=_MESSAGES) from None
        if "wrong_clock" not in self.machine.faults:
            self.offset_seconds = (moment - datetime.now(UTC)).total_seconds()
        return success()

    def _patch_protocols(self, body: Json) -> Reply:
        self._refuse_others(body, "NTP")
        ntp = body.get("NTP", {})
        self._refuse_others(ntp, "NTPServers", "ProtocolEnabled")
        servers = ntp.get("NTPServers", self.ntp_servers)
        if len(servers) > _SERVER_SLOTS:
            raise RefusedError("ArraySizeTooLong", "NTPServers", _SERVER_SLOTS, among=_MESSAGES)
        self.ntp_servers = [server for server in servers if server]
        self.ntp_enabled = ntp.get("ProtocolEnabled", self.ntp_enabled)
        return success()

    def _refuse_others(self, body: Json, *known: str) -> None:
        if "lockdown" in self.machine.faults:
            raise RefusedError("SYS406")
        for name in body.keys() - set(known):
            raise RefusedError("PropertyUnknown", name)
