"""An HTTPS server for JSON, with a thread for each connection, that can also answer badly."""

import contextlib
import json
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote

from .certificate import Certificate

Json = dict[str, Any]

_IDLE_SECONDS = 120


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """Without the query and a trailing slash."""
    query: str
    headers: Message
    body: Any
    """None if there is none, or if it is not JSON."""
    source: str
    content: bytes = b""
    """The body as it came."""


@dataclass
class Reply:
    status: int
    body: Json | bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    seconds_per_byte: float = 0


class HttpsServer:
    """When `answer` returns None, the connection is closed without a reply."""

    def __init__(self, answer: Callable[[Request], Reply | None], certificate: Certificate) -> None:
        self.answer = answer
        self.certificate = certificate
        self.accepting = True
        self.port = 0
        self._listener: socket.socket | None = None
        self._connections: set[socket.socket] = set()

    def start(self, address: str, port: int) -> None:
        self._listener = socket.create_server((address, port))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def stop(self) -> None:
        if self._listener:
            _hang_up(self._listener)
            self._listener.close()
        self.drop_connections()

    def drop_connections(self) -> None:
        for connection in self._connections.copy():
            _hang_up(connection)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=listener.accept(), daemon=True).start()

    def _serve(self, plain: socket.socket, peer: tuple[str, int]) -> None:
        with plain, contextlib.suppress(OSError):
            if not self.accepting:
                return
            plain.settimeout(_IDLE_SECONDS)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.certificate.context.wrap_socket(plain, server_side=True) as secure:
                self._connections.add(secure)
                try:
                    _Handler(secure, peer, self)  # type: ignore[arg-type]
                finally:
                    self._connections.discard(secure)


def _hang_up(connection: socket.socket) -> None:
    # The plain socket's method, because the TLS one drops state that another thread is using.
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: HttpsServer  # type: ignore[assignment]

    def _handle(self) -> None:
        reply = self.server.answer(self._read())
        if reply is None:
            self.close_connection = True
        elif reply.seconds_per_byte:
            for byte in _encode(reply):
                self.wfile.write(bytes([byte]))
                time.sleep(reply.seconds_per_byte)
        else:
            self.wfile.write(_encode(reply))

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _handle  # noqa: N815

    def _read(self) -> Request:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        path, _, query = unquote(self.path).partition("?")
        return Request(self.command, path.rstrip("/"), query, self.headers, body, self.client_address[0], content)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""


def _encode(reply: Reply) -> bytes:
    content = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body or b""
    headers = {"Content-Type": "application/json", "Content-Length": len(content), **reply.headers}
    lines = [f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + content
