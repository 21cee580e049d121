"""Bring a BMC to the right time: NTP off if need be, then the clock, then NTP as it is wanted."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._core.errors import FleetError
from .._core.steps import Step
from .errors import RefusedError, UnansweredWriteError
from .timekeeping import Reading, read_clock, read_ntp, set_clock, set_ntp
from .visit import Visit

_LEAST_TOLERANCE = 2
_LOOKS_AFTER_SETTING = 3
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60}


@dataclass(frozen=True)
class ClockRequest:
    ntp_servers: list[str] | None
    """None leaves NTP alone."""
    tolerance: int

    @classmethod
    def checked(cls, ntp_servers: Sequence[str] | None, tolerance: int) -> ClockRequest:
        if tolerance < _LEAST_TOLERANCE:
            raise FleetError(f"tolerance must be at least {_LEAST_TOLERANCE} seconds: BMCs tell whole seconds.")
        if ntp_servers is None:
            return cls(None, tolerance)
        names = list(dict.fromkeys(name.strip().lower() for name in ntp_servers))
        for name in names:
            if not re.fullmatch(r"[a-z0-9_.:-]+", name):
                raise FleetError(f"ntp_servers has {name!r}, which is not a host's name or address.")
        return cls(names, tolerance)


def clock_step(visit: Visit, request: ClockRequest) -> Step:
    clock, ntp = read_clock(visit.server), [name.lower() for name in read_ntp(visit.server)]
    wanted_ntp = ntp if request.ntp_servers is None else request.ntp_servers
    is_off = abs(clock.offset_seconds) > request.tolerance
    step = Step(result={"offset_seconds": clock.offset_seconds, "ntp_servers": wanted_ntp})
    if not is_off and ntp == wanted_ntp:
        return step
    if is_off and ntp and request.ntp_servers is None:
        # A run that is killed while NTP is off would leave nobody who knows that it was on.
        raise FleetError(
            f"The BMC's clock is {_in_words(clock)}, though it has NTP on, with {', '.join(ntp)}. "
            "Give ntp_servers that it can reach, or an empty list to turn NTP off."
        )

    step.changed = True
    step.before = {"clock": _in_words(clock) if is_off else "right", "ntp_servers": ntp}
    step.after = {"clock": "right", "ntp_servers": wanted_ntp}
    if visit.check_mode:
        return step
    if is_off and "looks_at_the_time" not in visit.memo:
        step.waiting_for = _send_ntp(visit, [], "ntp_paused") if ntp else _send_time(visit, clock)
    elif ntp != wanted_ntp:
        step.waiting_for = _send_ntp(visit, wanted_ntp, "ntp_sent")
    else:
        step.waiting_for = _await_time(visit, clock, has_ntp=bool(ntp))
    return step


def _send_ntp(visit: Visit, names: Sequence[str], note: str) -> str:
    if not visit.memo.get(note):
        with contextlib.suppress(UnansweredWriteError):
            set_ntp(visit.server, names)
        visit.memo[note] = True
    return "the BMC to show its NTP servers" if names else "the BMC to turn NTP off"


def _send_time(visit: Visit, clock: Reading) -> str:
    try:
        with contextlib.suppress(UnansweredWriteError):
            set_clock(visit.server, clock)
    except RefusedError as refusal:
        # NTP must be put back first, and may yet do the job.
        visit.memo["time_refused"] = str(refusal)
    visit.memo["looks_at_the_time"] = 0
    return "the BMC to show the time"


def _await_time(visit: Visit, clock: Reading, has_ntp: bool) -> str:
    if refusal := visit.memo.get("time_refused"):
        if has_ntp:
            return "the BMC, which takes no time by hand, to get it from NTP"
        raise FleetError(f"The BMC's clock is {_in_words(clock)}. {refusal} Give ntp_servers instead.")
    visit.memo["looks_at_the_time"] += 1
    if visit.memo["looks_at_the_time"] < _LOOKS_AFTER_SETTING:
        return "the BMC to show the time"
    raise FleetError(
        f"The BMC took the time, and its clock is still {_in_words(clock)}. Check the battery on the system board"
        f"{', and that its NTP servers agree with the controller' if has_ntp else ''}."
    )


def _in_words(clock: Reading) -> str:
    seconds = abs(clock.offset_seconds)
    unit, length = next(((unit, length) for unit, length in _UNITS.items() if seconds >= 2 * length), ("seconds", 1))
    return f"{round(seconds / length)} {unit} {'ahead' if clock.offset_seconds > 0 else 'behind'}"
