"""The BMC's sensors.

A listing takes several requests for each of up to hundreds of sensors, over a channel that all users of the BMC share.
So a BMC that is slow at it gets a rest, which ends as soon as it logs anything.
"""

from __future__ import annotations

import contextlib
import math
import time

from ....._core.errors import FleetError
from ...check import Threshold
from ...node import Probe
from ..parsers.sdr import Sensors, parse_sensors
from . import bmc

THRESHOLDS = {
    "slow_seconds": Threshold(5, "that a listing may take, if it is to be made in every pass"),
    "reuse_minutes": Threshold(5, "for which a slower one is reused, unless the BMC logs something"),
    "patience_minutes": bmc.PATIENCE,
}
_CHECK = "bmc_sensors"


def sensors(probe: Probe) -> Sensors:
    bmc.need_a_bmc(probe)
    now, note = probe.memory.now, probe.memory.notes.get(_CHECK, {})
    age = abs(now - note.get("at", math.inf))
    may_rest = probe.memory.reuses_answers and note.get("log") and age < _threshold(probe, "reuse_minutes") * 60
    if may_rest and _state_of_the_log(probe) in (note["log"], None):
        return parse_sensors(note["text"])

    began = time.monotonic()
    try:
        answer = bmc.ipmitool(probe, "sdr", "elist")
    except bmc.SilentBmcError:
        if age > bmc.patience_seconds(probe, _CHECK):
            raise
        return parse_sensors(note["text"])
    is_slow = time.monotonic() - began >= _threshold(probe, "slow_seconds")

    found = parse_sensors(answer.stdout)
    if answer.status != 0:
        return Sensors(found.sensors, answer.failure)
    if not found.damage:
        log = _state_of_the_log(probe) if is_slow else None
        probe.memory.note(_CHECK, {"at": now, "text": answer.stdout, "log": log})
    return found


def _state_of_the_log(probe: Probe) -> str | None:
    with contextlib.suppress(FleetError):
        return probe.read(bmc.log_summary).fingerprint
    return None


def _threshold(probe: Probe, name: str) -> float:
    return probe.settings.threshold(_CHECK, name, THRESHOLDS[name].default)
