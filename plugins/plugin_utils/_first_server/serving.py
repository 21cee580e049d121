"""Start and stop `file_server.py`.

A BMC keeps no copy of the medium, so the program must outlive a run that is killed. It ends when its lease runs out or
is removed. It holds a lock while it lives, so no process id has to be trusted.
"""

from __future__ import annotations

import fcntl
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

from ...module_utils._core.deadline import Deadline
from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from . import file_server

_SECONDS_TO_STOP = 30


def serve(file: Path, address: str, port: int, seconds: float) -> bool:
    """Start the program, or extend its lease. Return whether it had to be started."""
    StoredDocument(_lease(file), version=1).write({"until": time.time() + seconds})
    with _lock_file(file).open("w") as lock:
        if not _take(lock):
            return False
        with _listen(address, port) as listener:
            subprocess.Popen(
                [sys.executable, "-I", file_server.__file__, str(listener.fileno()), file.absolute(), _lease(file)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno(), lock.fileno()],
                cwd="/",
                start_new_session=True,
            )
    return True


def stop_serving(file: Path) -> None:
    _lease(file).unlink(missing_ok=True)
    if not _lock_file(file).exists():
        return
    deadline = Deadline(_SECONDS_TO_STOP)
    with _lock_file(file).open("w") as lock:
        while not _take(lock):
            if deadline.expired:
                raise FleetError(f"The program that serves {file} does not end. End it, then run again.")
            deadline.pause(0.05)


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise FleetError(
            f"The controller cannot listen on {address} port {port}: {os.strerror(error.errno or 0)}. "
            "Correct first_server_serve_address or first_server_serve_port."
        ) from None


def _take(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _lease(file: Path) -> Path:
    return file.absolute().with_name("lease.json")


def _lock_file(file: Path) -> Path:
    return file.with_name("serving.lock")
