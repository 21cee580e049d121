"""Decide whether a disruptive step may go ahead. Every such step asks here, just before it acts."""

from __future__ import annotations

from .busy import why_busy
from .service_state import is_in_service
from .system import System


def reason_to_hold(system: System, allow_disruption: bool) -> str | None:
    return judge(why_busy(system), is_in_service(system), allow_disruption)


def judge(busy: str | None, in_service: bool, allow_disruption: bool) -> str | None:
    if busy:
        return busy
    return "in service" if in_service and not allow_disruption else None
