"""Wait until the subnet manager has routed the fabric anew."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Optional

from .._core.deadline import Deadline
from .._core.errors import FleetError
from .connection import UFM, Connection
from .manager_log import find_log, read_end
from .routing import last_routing_line, routing_engine
from .ufm.client import UfmClient

ReadLine = Callable[[], Optional[str]]
"""Gives the log's last line about routing. It raises if it cannot tell, lest an old line pass for new later."""

_BYTES_OF_LOG = 8 * 2**20
_SECONDS_BETWEEN_READS = 0.5
_LEAST_SECONDS_OF_QUIET = 1.0


def routing_line(connection: Connection) -> str | None:
    if connection.source == UFM:
        if line := last_routing_line(UfmClient(connection).read_log("SM")):
            return line
        raise FleetError("The subnet manager's log, as UFM gives it, no longer says which routing is in force.")
    log = find_log(connection)
    if log is None:
        raise FleetError("This host has no log of a subnet manager. Set manager_log.")
    try:
        return last_routing_line(read_end(log, most_bytes=_BYTES_OF_LOG))
    except OSError as error:
        raise FleetError(f"{log} cannot be read: {error.strerror}.") from None


def engine_after(read: ReadLine, stale: str | None, began: float, deadline: Deadline) -> str | None:
    """None if the manager has not routed since the line `stale`. The change `began` at that monotonic time.

    A sweep that was under way at the last change knows nothing of it, and another follows at once. So a line counts
    only when none has followed it for twice as long as it took to come.
    """
    latest, quiet, quiet_seconds = stale, deadline, 0.0
    while True:
        with suppress(FleetError):
            if (line := read()) and line != latest:
                quiet_seconds = quiet_seconds or max(_LEAST_SECONDS_OF_QUIET, 2 * (time.monotonic() - began))
                latest, quiet = line, Deadline(quiet_seconds)
        if quiet.expired or deadline.expired:
            return routing_engine(latest) if latest and latest != stale else None
        deadline.pause(_SECONDS_BETWEEN_READS)
