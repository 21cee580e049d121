"""What a BMC knows about its server."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any

from .attributes import without_secrets
from .bios_state import read_bios
from .boot import Override, read_boot
from .documents import Json, dig, health, last_segment, link, text
from .health.parts import find_power_supplies, find_processors
from .server import Server, serial_of

# Copies, rollback images and staging slots, as Dell, Supermicro and Lenovo name them.
_SPARE_IMAGE = re.compile(r"^(Current|Previous|Available)-|^(Backup|Golden|Staging)_|-(Pending|Backup)$")


def describe(server: Server, subsets: Collection[str]) -> Json:
    """The summary costs no request beyond finding the server."""
    system = server.system
    summary = {
        "serial": serial_of(system),
        "serial_number": text(system, "SerialNumber"),
        "manufacturer": text(system, "Manufacturer"),
        "model": text(system, "Model"),
        "system_id": text(system, "Id"),
        "health": health(system),
        "power_state": server.power_state,
        "bios_version": text(system, "BiosVersion"),
    }
    return {**summary, **{name: read(server) for name, read in SUBSETS.items() if name in subsets or "all" in subsets}}


def _part(document: Json, **details: Any) -> Json:
    name = text(document, "Name") or text(document, "FanName")
    state = (text(document, "Status", "State") or "unknown").lower()
    return {"name": name, "health": health(document), "state": state, **details}


def _bios(server: Server) -> Json:
    bios = read_bios(server)
    return {"attributes": without_secrets(bios.current), "pending": without_secrets(bios.pending)}


def _boot(server: Server) -> Json:
    return asdict(Override.read(read_boot(server)[1]))


def _faults(server: Server) -> list[Json] | None:
    services = link(server.manager, "LogServices")
    for service in server.client.member_links(services) if services else []:
        if last_segment(service["@odata.id"]) == "FaultList":
            return [
                {
                    "code": (text(entry, "MessageId") or "").rpartition(".")[2],
                    "severity": (text(entry, "Severity") or "unknown").lower(),
                    "message": text(entry, "Message"),
                }
                for entry in server.members(server.follow(service), "Entries")
            ]
    return None


def _firmware(server: Server) -> list[Json]:
    images = server.members(server.follow(server.root, "UpdateService"), "FirmwareInventory")
    by_id = {last_segment(image["@odata.id"]): image for image in images}
    return [
        {
            # Dell's ids begin with the version.
            "component": id_.rpartition("__")[2],
            "name": text(image, "Name"),
            "version": text(image, "Version"),
            "active": not _SPARE_IMAGE.search(id_),
        }
        for id_, image in by_id.items()
    ]


def _gpus(server: Server) -> list[Json]:
    return [
        _part(
            gpu,
            name=text(gpu, "Id"),
            model=text(gpu, "Model"),
            serial=text(gpu, "SerialNumber"),
            vbios=text(gpu, "FirmwareVersion"),
        )
        for gpu in find_processors(server)["gpus"]
    ]


def _manager(server: Server) -> Json:
    manager = server.manager
    return {
        "id": text(manager, "Id"),
        "model": text(manager, "Model"),
        "firmware_version": text(manager, "FirmwareVersion"),
    }


def _network(server: Server) -> list[Json]:
    return [
        {"name": text(port, "Id"), "mac": (text(port, "MACAddress") or "").lower() or None}
        for port in server.members(server.system, "EthernetInterfaces")
    ]


def _power_supplies(server: Server) -> list[Json]:
    return [_part(supply, serial=text(supply, "SerialNumber")) for supply in find_power_supplies(server)]


def _thermal(server: Server) -> Json:
    if link(server.chassis, "Thermal"):
        thermal = server.follow(server.chassis, "Thermal")
        fans = [_part(fan, speed=fan.get("Reading"), unit=fan.get("ReadingUnits")) for fan in thermal.get("Fans") or []]
        sensors = [_part(sensor, celsius=sensor.get("ReadingCelsius")) for sensor in thermal.get("Temperatures") or []]
    else:
        # iDRAC10 has only the newer resources.
        subsystem = server.follow(server.chassis, "ThermalSubsystem")
        fans = [
            _part(fan, speed=dig(fan, "SpeedPercent", "SpeedRPM"), unit="RPM")
            for fan in server.members(subsystem, "Fans")
        ]
        sensors = [
            _part(sensor, name=last_segment(sensor.get("DataSourceUri") or ""), celsius=sensor.get("Reading"))
            for sensor in server.follow(subsystem, "ThermalMetrics").get("TemperatureReadingsCelsius") or []
        ]
    return {"fans": fans, "temperatures": sensors}


SUBSETS: dict[str, Callable[[Server], Any]] = {
    "bios": _bios,
    "boot": _boot,
    "faults": _faults,
    "firmware": _firmware,
    "gpus": _gpus,
    "manager": _manager,
    "network": _network,
    "power_supplies": _power_supplies,
    "thermal": _thermal,
}
