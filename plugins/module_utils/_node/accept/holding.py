"""Whether acceptance holds this node."""

from __future__ import annotations

from typing import Any

from ..._core.errors import FleetError
from ..._core.stored import StoredDocument
from ..locks import is_locked
from ..system import System
from .places import LOCK_FILE, STATUS_FILE

BURN_IN = "burn_in"
"""An order that runs nothing. Until the run is stopped or the time is up, the node is lent to the fabric's burn-in."""


def is_held(system: System) -> bool:
    try:
        return is_locked(system.path(LOCK_FILE))
    except OSError as error:
        raise FleetError(f"{LOCK_FILE} cannot be read without `become: true` ({error.strerror})") from None


def status_document(system: System) -> StoredDocument:
    return StoredDocument(system.path(STATUS_FILE), version=1)


def read_status(system: System) -> dict[str, Any]:
    """The `run`, the runner's `pid` and its `activity`. It is empty unless the node is held."""
    return status_document(system).read() if is_held(system) else {}


def is_lent(system: System) -> bool:
    return (read_status(system).get("activity") or {}).get("test") == BURN_IN
