"""Wait for a power state that the server reaches by itself."""

from __future__ import annotations

import time

from .._core.steps import Step
from .visit import Visit


def watch_step(visit: Visit, wanted: str, steady_seconds: float) -> Step:
    """Firmware that restarts during POST shows a short `off`, which must not pass for a shutdown."""
    state, now = visit.server.power_state, time.time()
    if state != wanted:
        visit.memo.pop("since", None)
    has_arrived = state == wanted and now - visit.memo.setdefault("since", now) >= steady_seconds
    waiting_for = f"the server to stay {wanted}" if state == wanted else f"the server to power {wanted}"
    return Step(result={"power_state": state}, waiting_for="" if has_arrived or visit.check_mode else waiting_for)
