"""What MAAS has on record about a machine's hardware, and how its boots went."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime, timezone
from typing import Any

from .api import MaasApi
from .diagnosis import SCRIPT_KINDS
from .disks import Disk
from .machine import SCRIPT_FAILURES, Machine

_EVENT_COUNT = 50
_OUTPUT_CHARACTERS = 2000


def describe_hardware(machine: Machine | None) -> dict[str, Any]:
    if machine is None:
        return {"serial": None, "disks": [], "interfaces": []}
    return {
        "serial": machine.serial,
        "disks": [_disk(disk) for disk in machine.disks],
        "interfaces": [asdict(interface) for interface in machine.interfaces],
    }


def read_history(api: MaasApi, machine: Machine | None) -> dict[str, Any]:
    if machine is None:
        return {"status_message": None, "events": [], "failed_scripts": []}
    kind = SCRIPT_KINDS.get(machine.status)
    scripts = api.failed_scripts(machine, kind, with_output=True) if kind else []
    return {
        "status_message": machine.status_message,
        "events": [_event(event) for event in api.events(machine, _EVENT_COUNT)],
        "failed_scripts": [_script(script) for script in scripts],
    }


def enlisted_as(new_machines: Iterable[Machine], mac: str, serial: str | None) -> list[dict[str, str | None]]:
    return [
        {"hostname": machine.hostname, "system_id": machine.system_id, "mac": machine.boot_mac}
        for machine in new_machines
        if serial and (machine.serial or "").casefold() == serial.strip().casefold() and mac not in machine.macs
    ]


def _disk(disk: Disk) -> dict[str, Any]:
    return {"name": disk.name, "model": disk.model, "serial": disk.serial, "size": disk.size, "in_layout": disk.is_used}


def _event(event: Mapping[str, Any]) -> dict[str, str]:
    return {**{key: event[key] for key in ("type", "description", "level")}, "created": _iso_time(event["created"])}


def _iso_time(text: str) -> str:
    try:
        moment = datetime.strptime(text, "%a, %d %b. %Y %H:%M:%S").replace(tzinfo=timezone.utc)
    except ValueError:
        return text
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _script(script: Mapping[str, Any]) -> dict[str, str]:
    output = base64.b64decode(script.get("output") or "").decode(errors="replace").strip()
    return {"name": script["name"], "status": SCRIPT_FAILURES[script["status"]], "output": output[-_OUTPUT_CHARACTERS:]}
