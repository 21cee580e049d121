"""Wait until a subnet manager has taken its place, and see how it has routed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..connection import Connection
from ..manager_log import log_size, read_end
from ..routing import routing_engine
from .surroundings import find_master

MASTER, STANDBY, ABSENT = "master", "standby", "absent"
_POLL_SECONDS = 0.5
_STATE = re.compile(r"Entering (\w+) state")
_ERROR = re.compile(r"ERR [0-9A-F]{4}: .*|Error.*")
_TREE_ERROR = re.compile(r"ERR AB\w\w: .*")


@dataclass(frozen=True)
class Standing:
    state: str
    routing: str | None = None
    reason: str | None = None
    """What fat-tree routing last objected to."""


def read_standing(connection: Connection, port_guid: str, log: Path, since: int = 0) -> Standing:
    master = find_master(connection)
    if master is None:
        return Standing(ABSENT)
    if master != port_guid:
        return Standing(STANDBY if _STATE.findall(_read(log, 0))[-1:] == ["STANDBY"] else ABSENT)
    text = _read(log, since)
    return Standing(MASTER, routing_engine(text), _last(_TREE_ERROR, text))


def await_standing(connection: Connection, port_guid: str, log: Path, since: int, seconds: float) -> Standing:
    """A master counts once it has routed, in the part of the log after `since`."""
    deadline = Deadline(seconds)
    while True:
        standing = read_standing(connection, port_guid, log, since)
        if standing.state == STANDBY or standing.routing:
            return standing
        if deadline.expired:
            said = _last(_ERROR, _read(log, since))
            raise FleetError(
                f"The subnet manager has neither routed the fabric nor stood by in {seconds:g} s. "
                + (f"It said: {said.rstrip('.')}. See {log}." if said else f"See {log}.")
            )
        deadline.pause(_POLL_SECONDS)


def _last(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.findall(text)
    return str(found[-1]) if found else None


def _read(log: Path, since: int) -> str:
    return read_end(log, since) if log_size(log) else ""
