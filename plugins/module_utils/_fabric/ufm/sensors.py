"""Read the switches' hardware from UFM's lists of systems and ports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..model import End
from ..sensors import OK, SwitchSensors
from .ports import PortNames, guid_from
from .resources import end_named
from .telemetry import number_in

_GOOD = ("ok", "active")
_UNSAID = ("", "n/a", "none", "unknown")
_IDENTITY = {"model": "part number", "serial_number": "serial number", "fw_version": "firmware version"}


def read_sensors(records: Iterable[Mapping[str, Any]]) -> dict[str, SwitchSensors]:
    """By the system's GUID. A switch that UFM cannot log in to may have no readings, and is then left out."""
    systems = {guid_from(record.get("guid") or record.get("system_guid")): _sensors(record) for record in records}
    return {guid: sensors for guid, sensors in systems.items() if guid and not sensors.is_blank}


def read_transceivers(records: Iterable[Mapping[str, Any]], names: PortNames) -> dict[End, float]:
    """The temperatures in a list of ports with `cable_info`. Copper has none."""
    readings = {end: number_in(cable.get("temperature")) for end, cable in _cables(records, names)}
    return {end: degrees for end, degrees in readings.items() if degrees}


def read_cable_serials(records: Iterable[Mapping[str, Any]], names: PortNames) -> dict[str, str]:
    serials = {str(end): cable.get("serial_number") for end, cable in _cables(records, names)}
    return {end: str(serial).strip() for end, serial in serials.items() if _is_said(serial)}


def _cables(records: Iterable[Mapping[str, Any]], names: PortNames) -> Iterator[tuple[End, Mapping[str, Any]]]:
    for record in records:
        end, cable = end_named(record.get("name")), record.get("cable_info")
        if end and isinstance(cable, dict):
            yield names.of_node(end), cable


def _sensors(record: Mapping[str, Any]) -> SwitchSensors:
    sensors = SwitchSensors(
        temperature=number_in(record.get("temperature")) or None,
        identity={word: str(record[key]) for key, word in _IDENTITY.items() if _is_said(record.get(key))},
    )
    for module in record.get("modules") or []:
        if not isinstance(module, dict) or not _is_said(module.get("status")):
            continue
        parts = {"FAN": sensors.fans, "PS": sensors.supplies}.get(str(module.get("type")).upper())
        if parts is not None:
            status = str(module["status"])
            parts[f"{module['type']} {module.get('module_index')}"] = OK if status.lower() in _GOOD else status
    return sensors


def _is_said(value: object) -> bool:
    return str(value).strip().lower() not in _UNSAID
