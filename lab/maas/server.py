"""The stand-in as the lab sees it: an HTTP server, a network to boot from, and faults to plant."""

import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .hardware import Hardware
from .lifecycle import Lifecycle
from .machines import Machine, Status
from .messages import Reply, Request
from .power import PowerDriver, RedfishDriver
from .region import Region
from .routes import Router
from .spec import BootedServer, Fault, MaasSpec

_SITE_FAULTS = (Fault.RACK_DISCONNECTED, Fault.DATABASE_CONFLICT, Fault.LOST_REPLIES)
# The nginx in front of MAAS refuses a longer request line.
_LONGEST_TARGET = 8192


class SimulatedMaas:
    def __init__(self, spec: MaasSpec, power: PowerDriver | None = None) -> None:
        self.spec = spec
        self.port = 0
        self.requests: list[Request] = []
        self._region = Region(spec)
        self._lifecycle = Lifecycle(self._region, power or RedfishDriver())
        self._router = Router(self._region, self._lifecycle)
        self._server: _Server | None = None

    def start(self, address: str = "127.0.0.1", port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        server = self._server = _Server((address, port), _Handler)
        server.maas = self
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        self.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self._lifecycle.stop()
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def network_boot(self, mac: str, server: BootedServer) -> None:
        """Return at once. MAAS enlists, commissions, installs, boots from disk or powers off, as its state says."""
        with self._region.lock:
            self._lifecycle.network_boot(mac, server)

    def plant(self, fault: Fault | str, mac: str | None = None) -> None:
        self._region.faults.add(_fault_key(Fault(fault), mac))

    def clear(self, fault: Fault | str, mac: str | None = None) -> None:
        self._region.faults.discard(_fault_key(Fault(fault), mac))

    def hardware(self, mac: str) -> Hardware:
        """What is in the server, to set before it boots or to look at afterwards."""
        with self._region.lock:
            return self._region.hardware[mac.lower()]

    def machine(self, mac: str) -> Machine | None:
        with self._region.lock:
            return self._region.by_mac(mac)

    def set_status(self, mac: str, status: Status, owner: str | None = None) -> None:
        """Edit the database. Whatever the machine was doing stops."""
        with self._region.lock:
            machine = self._region.by_mac(mac)
            if machine is None:
                raise KeyError(mac)
            machine.owner = owner
            if not machine.disks and status is not Status.NEW:
                self._region.discover(machine, machine.mac)
            self._region.move(machine, status)

    def answer(self, request: Request, authorization: str | None) -> Reply | None:
        """`None` is a lost reply."""
        self.requests.append(request)
        if len(request.target) > _LONGEST_TARGET:
            return Reply(414, "414 Request-URI Too Large", "text/html")
        reply = self._router.answer(request, authorization)
        return None if request.method != "GET" and self._region.has_fault(Fault.LOST_REPLIES) else reply


def _fault_key(fault: Fault, mac: str | None) -> tuple[Fault, str | None]:
    if fault in _SITE_FAULTS:
        return fault, None
    if mac is None:
        raise ValueError(f"{fault} is planted on a MAC address.")
    return fault, mac.lower()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    maas: SimulatedMaas


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request.parse(self.command, self.path, self.headers.get("Content-Type", ""), body)
        reply = self.server.maas.answer(request, self.headers.get("Authorization"))
        if reply is not None:
            with suppress(ConnectionError):
                self._send(reply)

    do_GET = do_POST = do_PUT = do_DELETE = _serve  # noqa: N815

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body)))
        if reply.retry_after is not None:
            self.send_header("Retry-After", str(reply.retry_after))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """`SimulatedMaas.requests` is the log."""
