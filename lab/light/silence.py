"""Make a loopback address as silent as a server that is off. A closed port would answer, with a refusal."""

import contextlib
import ctypes
import socket
import struct
from pathlib import Path

_SO_ATTACH_FILTER, _SO_DETACH_FILTER = 26, 27
# One instruction of classic BPF: return 0, which drops the packet.
_DROP = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))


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
        program = struct.pack("HP", 1, ctypes.addressof(_DROP))
        for name in wanted - self._silent:
            self.sockets[name].setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)
        for name in self._silent - wanted:
            self.sockets[name].setsockopt(socket.SOL_SOCKET, _SO_DETACH_FILTER, 0)
        self._silent = wanted
