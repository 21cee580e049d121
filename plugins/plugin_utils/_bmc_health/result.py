"""What `bmc_health` returns for one server."""

from __future__ import annotations

from typing import Any

from ...module_utils._bmc.health.readings import KINDS, Part, Readings
from ...module_utils._node.health.result import Health

_RECENT_ENTRIES = 10


def host_result(health: Health, readings: Readings) -> dict[str, Any]:
    judged = health.to_dict()
    return {
        **{key: judged[key] for key in ("verdict", "action", "summary", "findings", "silenced", "checks")},
        "serial": readings.serial,
        "model": readings.model,
        "power_state": readings.power_state,
        "boot_progress": readings.boot_progress,
        "in_post": readings.in_post,
        "clock_offset_seconds": None if readings.clock_offset is None else round(readings.clock_offset),
        "parts": {kind: [_part(kind, part) for part in readings.parts.get(kind, [])] for kind in KINDS},
        "ports": readings.ports,
        "recent_log": [
            {"id": entry.id, "time": entry.time, "severity": entry.severity or "unknown", "message": entry.message}
            for entry in readings.log.entries[:_RECENT_ENTRIES]
        ],
    }


def facts(readings: Readings) -> dict[str, str]:
    """For the report, which needs these most when the host itself is silent."""
    known = {"serial": readings.serial, "model": readings.model, "power": readings.power_state}
    return {name: value for name, value in known.items() if value}


def part_serials(readings: Readings) -> dict[str, str]:
    return {part.name: part.serial for kind in KINDS for part in readings.parts.get(kind, []) if part.serial}


def _part(kind: str, part: Part) -> dict[str, Any]:
    described: dict[str, Any] = {"name": part.name, "model": part.model, "serial": part.serial}
    if kind in ("dimms", "drives"):
        described["size_bytes"] = part.size_bytes
    if kind == "drives":
        described["boot"] = part.is_boot_device
    return described
