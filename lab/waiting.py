"""Wait on a condition, with a deadline."""

import socket
import time
from collections.abc import Callable

from lab.errors import LabError

_TIMEOUT = 120


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + _TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"Gave up waiting for {what} after {_TIMEOUT} seconds.")
        time.sleep(0.05)


def accepts_connections(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        return False
    return True
