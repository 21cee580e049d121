"""Make a loopback address as silent as a server that is off. A closed port would answer, with a refusal."""

import contextlib
import socket
from pathlib import Path

# A socket drops the packets whose TTL is below its minimum. A packet filter on TCP would need root on new kernels.
_IP_MINTTL = 21
_ANY_TTL, _HIGHEST_TTL = 0, 255


class Silence:
    """Drops every packet for the sockets that are named by a file in the directory."""

    def __init__(self, directory: Path) -> None:
        self.sockets: dict[str, socket.socket] = {}
        self._directory = directory
        self._silent: set[str] = set()

    def update(self) -> None:
        wanted = set()
        with contextlib.suppress(FileNotFoundError):
            wanted = {path.name for path in self._directory.iterdir()}
        for name in wanted - self._silent:
            self.sockets[name].setsockopt(socket.IPPROTO_IP, _IP_MINTTL, _HIGHEST_TTL)
        for name in self._silent - wanted:
            self.sockets[name].setsockopt(socket.IPPROTO_IP, _IP_MINTTL, _ANY_TTL)
        self._silent = wanted
