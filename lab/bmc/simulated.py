"""One BMC: its server, its faults and its log of requests."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .access import Access
from .api import Api
from .bios import Bios
from .certificate import Certificate
from .clock import Clock
from .firmware import SIMPLE_UPDATE, UPLOAD, Firmware
from .hardware import Hardware
from .https import HttpsServer, Reply, Request
from .machine import Machine
from .media import Media
from .resources import LC_STATUS, RESET, SESSIONS
from .spec import BASIC_FAULTS, BmcSpec, Chassis

FAULTS = BASIC_FAULTS | Access.FAULTS | Clock.FAULTS | Firmware.FAULTS | Hardware.FAULTS | Media.FAULTS
_TRICKLE_SECONDS_PER_BYTE = 0.1


@dataclass(frozen=True)
class LoggedRequest:
    method: str
    path: str
    status: int | None
    """None if it got no answer."""
    body: Any
    had_credentials: bool


class _ObedientChassis:
    def __init__(self, power_off: Callable[[], None]) -> None:
        self._power_off = power_off

    def boot(self, target: str) -> None:
        """There is nothing to start."""

    def cut_power(self) -> None:
        """There is nothing to stop."""

    def request_shutdown(self) -> None:
        self._power_off()


class SimulatedBmc:
    def __init__(self, spec: BmcSpec, chassis: Chassis | None = None) -> None:
        self.spec = spec
        self.requests: list[LoggedRequest] = []
        self.faults: set[str] = set()
        self._faults_changed = threading.Condition()
        self._is_restarting = False
        self._machine = Machine(spec, self.faults, chassis or _ObedientChassis(self.os_powered_off))
        self.access = Access(self._machine)
        self.clock = Clock(self._machine)
        self.firmware = Firmware(self._machine, self)
        self.hardware = Hardware(self._machine)
        self.media = Media(self._machine)
        services = [self.access, self.clock, self.firmware, self.hardware, self.media]
        self._api = Api(self._machine, self.access, services)
        self._server = HttpsServer(self._answer, Certificate(f"idrac-{spec.service_tag}"))

    def start(self, address: str = "127.0.0.1", port: int = 0) -> None:
        self._server.start(address, port)

    def stop(self) -> None:
        """It cannot be started again."""
        self._server.stop()
        with self._machine.lock:
            self._machine.stop()
        for fault in FAULTS:
            self.clear(fault)

    @property
    def port(self) -> int:
        return self._server.port

    @property
    def power_state(self) -> str:
        """On or Off, as Redfish spells them."""
        return "On" if self._machine.powered else "Off"

    @property
    def bios(self) -> Bios:
        return self._machine.bios

    @property
    def boots(self) -> list[str]:
        """The target of every POST that has ended."""
        return self._machine.boots

    @property
    def writes(self) -> list[LoggedRequest]:
        """The requests that tried to change the server."""
        return [entry for entry in self.requests if entry.method != "GET" and entry.path != LC_STATUS]

    @property
    def resets(self) -> list[str]:
        return [entry.body.get("ResetType") for entry in self.requests if entry.path == RESET and entry.body]

    @property
    def uploads(self) -> list[LoggedRequest]:
        """The requests that handed over firmware, or its URL."""
        return [entry for entry in self.requests if entry.path in (UPLOAD, SIMPLE_UPDATE)]

    @property
    def failed_logins(self) -> int:
        return self.access.failed_logins

    @property
    def open_sessions(self) -> int:
        return len(self.access.sessions)

    @property
    def certificate(self) -> Certificate:
        return self._server.certificate

    def replace_certificate(self, address: str | None = None) -> None:
        """With an address, the new one is valid for it."""
        self._server.certificate = Certificate(f"idrac-{self.spec.service_tag}", address)
        self._server.drop_connections()

    def go_down(self) -> None:
        """The BMC starts to restart. Its server goes on running."""
        self._is_restarting = True
        self._server.accepting = False
        self._server.drop_connections()
        for session_id in self.access.sessions:
            self.access.close_session(session_id)

    def come_up(self) -> None:
        if "new_certificate" in self.faults:
            self.replace_certificate()
        self._is_restarting = False
        self._server.accepting = "dead" not in self.faults

    def os_rebooted(self) -> None:
        with self._machine.lock:
            if self._machine.powered:
                self._machine.start_post()

    def os_powered_off(self) -> None:
        with self._machine.lock:
            self._machine.power_off()

    def plant(self, fault: str) -> None:
        self.faults.add(_known(fault))
        if fault == "dead":
            self._server.accepting = False
            self._server.drop_connections()

    def clear(self, fault: str) -> None:
        with self._faults_changed:
            self.faults.discard(_known(fault))
            self._faults_changed.notify_all()
        self._server.accepting = "dead" not in self.faults and not self._is_restarting

    def _answer(self, request: Request) -> Reply | None:
        is_reset, is_upload = request.path == RESET, request.path == UPLOAD
        is_lost = (is_reset and "lost_reset" in self.faults) or (is_upload and "lost_upload" in self.faults)
        if "hang" in self.faults or is_lost or self._is_restarting:
            self._log(request, None)
            self._wait_while("hang")
            return None

        time.sleep(self.spec.request_seconds)
        reply = self._api.answer(request)
        self._log(request, reply.status)
        if is_reset:
            self._wait_while("slow_reset", self.spec.slow_reset_seconds)
        if "trickle" in self.faults:
            reply.seconds_per_byte = _TRICKLE_SECONDS_PER_BYTE
        return None if is_upload and "unanswered_upload" in self.faults else reply

    def _wait_while(self, fault: str, seconds: float | None = None) -> None:
        with self._faults_changed:
            self._faults_changed.wait_for(lambda: fault not in self.faults, seconds)

    def _log(self, request: Request, status: int | None) -> None:
        is_login = (request.method, request.path) == ("POST", SESSIONS)
        had_credentials = is_login or "Authorization" in request.headers or "X-Auth-Token" in request.headers
        body = None if is_login else request.body
        self.requests.append(LoggedRequest(request.method, request.path, status, body, had_credentials))


def _known(fault: str) -> str:
    if fault not in FAULTS:
        raise ValueError(f"A BMC has no fault {fault}. Known: {', '.join(FAULTS)}.")
    return fault
