"""A program that serves one file over HTTP, with the Range requests by which a BMC reads it, until its lease ends."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import sys
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

_LOOK_SECONDS = 0.2
_RANGE = re.compile(r"bytes=(\d{1,18})?-(\d{1,18})?")


def asked_range(header: str | None, size: int) -> range | None:
    """None for the whole file, which is also the answer to a header that is not understood. Empty if past its end."""
    match = _RANGE.fullmatch((header or "").strip())
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if first is None:
        return range(max(0, size - int(last)), size)
    if last is not None and int(last) < int(first):
        return None
    return range(int(first), size if last is None else min(size, int(last) + 1))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 600
    disable_nagle_algorithm = True
    file: Path

    def do_GET(self) -> None:
        if self.path != f"/{self.file.name}":
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        with self.file.open("rb") as stream:
            part = self._send_headers(os.fstat(stream.fileno()).st_size)
            if part and self.command == "GET":
                self.connection.sendfile(stream, part.start, len(part))

    do_HEAD = do_GET  # noqa: N815

    def _send_headers(self, size: int) -> range:
        part = asked_range(self.headers.get("Range"), size)
        if part is None:
            part = range(size)
            self.send_response(HTTPStatus.OK)
        elif part:
            self.send_response(HTTPStatus.PARTIAL_CONTENT)
            self.send_header("Content-Range", f"bytes {part[0]}-{part[-1]}/{size}")
        else:
            self.send_response(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            self.send_header("Content-Range", f"bytes */{size}")
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        return part

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""


def _is_leased(lease: Path) -> bool:
    try:
        return bool(time.time() < json.loads(lease.read_text(encoding="utf-8"))["until"])
    except (FileNotFoundError, ValueError, KeyError):
        return False


def _answer(connection: socket.socket, peer: Any) -> None:
    with connection, contextlib.suppress(OSError):
        _Handler(connection, peer, None)  # type: ignore[arg-type]


def _accept(listener: socket.socket) -> None:
    while True:
        with contextlib.suppress(ConnectionError):
            threading.Thread(target=_answer, args=listener.accept(), daemon=True).start()


def main(listener: socket.socket, file: Path, lease: Path) -> None:
    _Handler.file = file
    accepting = threading.Thread(target=_accept, args=[listener], daemon=True)
    accepting.start()
    while accepting.is_alive() and _is_leased(lease):
        time.sleep(_LOOK_SECONDS)
    listener.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]), Path(sys.argv[3]))
