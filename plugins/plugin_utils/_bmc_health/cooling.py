"""Fans and temperatures are within the BMC's own limits."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._bmc.health.readings import Sensor
from ...module_utils._core.findings import Action, Verdict
from ...module_utils._node.health.check import Problem, Symptom
from ...module_utils._node.health.host import bmc_sensors as in_band
from .check import BmcCheck, Case, vouch_for

FAN = Symptom(in_band.FAN.code, Verdict.DEGRADED, Action.TICKET, "A fan has failed, or is below its critical limit")
CRITICAL = Symptom(
    in_band.CRITICAL.code, Verdict.DEGRADED, Action.TICKET, "A sensor is critical and not hot: it is cold, or broken"
)

# A sensor stays critical until it is a little below its limit again.
_HYSTERESIS_CELSIUS = 5
_LOWEST_LIMIT_CELSIUS = 35


def _fans(case: Case) -> Iterator[Problem]:
    case.require("fans")
    # Fans stand still in a server that is off.
    case.require_running()
    fans = case.readings.sensors["fans"]
    levels = [(fan, _level(fan, direction=-1)) for fan in fans]
    for fan, level in levels:
        if level in ("critical", "warning"):
            yield (FAN if level == "critical" else in_band.WARNING).at(fan.name, _message(fan, level))
    yield from vouch_for("fans", len(fans), [fan.name for fan, level in levels if level is None])


def _temperatures(case: Case) -> Iterator[Problem]:
    case.require("temperatures")
    sensors = case.readings.sensors["temperatures"]
    levels = [(sensor, _level(sensor, direction=1)) for sensor in sensors]
    for sensor, level in levels:
        if level == "warning":
            yield in_band.WARNING.at(sensor.name, _message(sensor, level))
        elif level == "critical":
            yield (in_band.OVERHEATING if _is_hot(sensor) else CRITICAL).at(sensor.name, _message(sensor, level))
    case.require_running()
    yield from vouch_for("temperatures", len(sensors), [sensor.name for sensor, level in levels if level is None])


def _level(sensor: Sensor, direction: int) -> str | None:
    """The worse of what the BMC says and what its limits say. A limit of 0 is none."""
    for level, limit in (("critical", sensor.critical_limit), ("warning", sensor.warning_limit)):
        is_past = limit and sensor.reading is not None and (sensor.reading - limit) * direction > 0
        if is_past or sensor.health == level:
            return level
    has_been_compared = sensor.reading is not None and (sensor.critical_limit or sensor.warning_limit)
    return "ok" if has_been_compared else sensor.health


def _is_hot(sensor: Sensor) -> bool:
    limit = sensor.critical_limit or _LOWEST_LIMIT_CELSIUS
    return sensor.reading is not None and sensor.reading >= limit - _HYSTERESIS_CELSIUS


def _message(sensor: Sensor, level: str) -> str:
    if sensor.reading is None:
        return f"{sensor.name} has no reading, and its health is {level}"
    limit = sensor.critical_limit if level == "critical" else sensor.warning_limit
    why = f"its {level} limit is {limit:g} {sensor.unit}" if limit else f"its health is {level}"
    return f"{sensor.name} reads {sensor.reading:g} {sensor.unit}, and {why}"


FANS = BmcCheck("bmc_fans", "Fans", _fans, "`Thermal`, or else `ThermalSubsystem`", (FAN, in_band.WARNING))
TEMPERATURES = BmcCheck(
    "bmc_temperatures",
    "Temperatures",
    _temperatures,
    reads="`Thermal`, or else `Sensors`",
    finds=(in_band.OVERHEATING, CRITICAL, in_band.WARNING),
)
