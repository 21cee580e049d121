"""The socket between `lab/ctl` and the daemon: one line of JSON each way."""

import json
import socket
import socketserver
import struct
from collections.abc import Callable, Mapping
from typing import Any

from lab import paths
from lab.errors import LabError

_TIMEOUT = 120
_CREDENTIALS = struct.Struct("3i")


def serve(operations: Mapping[str, Callable[..., object]]) -> None:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if line := self.rfile.readline():
                operation, *arguments = json.loads(line)
                try:
                    answer = {"result": operations[operation](*arguments)}
                except LabError as error:
                    answer = {"error": str(error)}
                self.wfile.write(json.dumps(answer).encode() + b"\n")

    socketserver.ThreadingUnixStreamServer(str(paths.CONTROL_SOCKET), Handler).serve_forever()


def ask(operation: str, *arguments: str) -> Any:
    with _connect() as connection, connection.makefile() as reader:
        connection.sendall(json.dumps([operation, *arguments]).encode() + b"\n")
        line = reader.readline()
    if not line:
        raise LabError(f"The lab did not answer. See {paths.LOGS / 'daemon.log'}.")
    answer = json.loads(line)
    if "error" in answer:
        raise LabError(answer["error"])
    return answer["result"]


def is_listening() -> bool:
    try:
        _connect().close()
    except LabError:
        return False
    return True


def daemon_pid() -> int:
    """As the caller's PID namespace numbers it."""
    with _connect() as connection:
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return int(_CREDENTIALS.unpack(credentials)[0])


def _connect() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_TIMEOUT)
    try:
        connection.connect(str(paths.CONTROL_SOCKET))
    except OSError as error:
        connection.close()
        if isinstance(error, PermissionError):
            raise LabError("Only root can use the lab. Run this with sudo.") from None
        raise LabError("The lab is not running. Start it with `lab/ctl up`.") from None
    return connection
