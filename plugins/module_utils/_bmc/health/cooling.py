"""Read fans and temperatures, from `Thermal` or from the resources that replace it."""

from __future__ import annotations

from ..documents import Json, link, text
from ..server import Server
from .readings import Sensor, fitted, health_of, number


def read_cooling(server: Server) -> dict[str, list[Sensor]]:
    # Where there are both, the older takes one request and the newer hundreds.
    thermal = server.follow(server.chassis, "Thermal")
    fans = [_old_fan(fan) for fan in _in_use(thermal.get("Fans"))]
    temperatures = [_old_temperature(sensor) for sensor in _in_use(thermal.get("Temperatures"))]
    if not fans and link(server.chassis, "ThermalSubsystem"):
        subsystem = server.follow(server.chassis, "ThermalSubsystem")
        fans = [_fan(fan) for fan in _in_use(server.members(subsystem, "Fans"))]
    if not temperatures:
        sensors = _in_use(server.members(server.chassis, "Sensors"))
        temperatures = [_temperature(sensor) for sensor in sensors if sensor.get("ReadingType") == "Temperature"]
    return {"fans": fans, "temperatures": temperatures}


def _in_use(documents: object) -> list[Json]:
    """Lenovo calls the sensor of an empty slot Disabled."""
    return [each for each in fitted(documents) if text(each, "Status", "State") != "Disabled" or health_of(each)]


def _sensor(document: Json, reading: float | None, unit: str, *limits: float | None) -> Sensor:
    name = text(document, "Name") or text(document, "FanName") or text(document, "Id") or "unnamed"
    return Sensor(name, health_of(document), reading, unit, *limits)


def _old_fan(fan: Json) -> Sensor:
    unit = "%" if text(fan, "ReadingUnits") == "Percent" else "RPM"
    limits = number(fan, "LowerThresholdNonCritical"), number(fan, "LowerThresholdCritical")
    return _sensor(fan, number(fan, "Reading"), unit, *limits)


def _old_temperature(sensor: Json) -> Sensor:
    limits = number(sensor, "UpperThresholdNonCritical"), number(sensor, "UpperThresholdCritical")
    return _sensor(sensor, number(sensor, "ReadingCelsius"), "C", *limits)


def _fan(fan: Json) -> Sensor:
    speed = number(fan, "SpeedPercent", "SpeedRPM")
    return _sensor(fan, number(fan, "SpeedPercent", "Reading"), "%") if speed is None else _sensor(fan, speed, "RPM")


def _temperature(sensor: Json) -> Sensor:
    limits = (number(sensor, "Thresholds", limit, "Reading") for limit in ("UpperCaution", "UpperCritical"))
    return _sensor(sensor, number(sensor, "Reading"), "C", *limits)
