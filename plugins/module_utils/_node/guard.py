"""Decide whether a disruptive step may go ahead. Every such step asks here, just before it acts."""

from __future__ import annotations

from .busy import why_busy
from .service_state import is_in_service
from .system import System


def reason_to_hold(system: System, allow_disruption: bool) -> str | None:
    busy = why_busy(system)
    if busy:
        return busy
    if is_in_service(system) and not allow_disruption:
        return "in service"
    return None
