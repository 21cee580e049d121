"""Read the processors, adapters, memory modules and power supplies."""

from __future__ import annotations

import re
from dataclasses import replace

from ..documents import Json, dig, last_segment, link, text
from ..server import Server
from .readings import Part, fitted, health_of, number, part_of

_MIB = 2**20
_UNWELL = ("warning", "critical")
_NOT_FOR_THE_FABRIC = re.compile(r"Embedded|Integrated")


def find_processors(server: Server) -> dict[str, list[Json]]:
    processors = [processor for system in server.own_systems for processor in server.members(system, "Processors")]
    gpus = [processor for processor in processors if processor.get("ProcessorType") == "GPU"]
    cpus = [processor for processor in processors if processor.get("ProcessorType") == "CPU"]
    return {"cpus": cpus, "gpus": gpus or _gpus_among_the_devices(server)}


def read_processors(server: Server) -> dict[str, list[Part]]:
    found = find_processors(server)
    return {kind: [part_of(each, text(each, "Id")) for each in fitted(found[kind])] for kind in found}


def _gpus_among_the_devices(server: Server) -> list[Json]:
    """Supermicro lists them only here."""
    devices = link(server.chassis, "PCIeDevices")
    links = server.client.member_links(devices) if devices else []
    return [server.follow(device) for device in links if last_segment(device["@odata.id"]).startswith("GPU")]


def read_adapters(server: Server) -> dict[str, list[Part]]:
    return {"adapters": list(map(_adapter, fitted(server.members(server.chassis, "NetworkAdapters"))))}


def _adapter(document: Json) -> Part:
    adapter = part_of(document, text(document, "Id"))
    counts = (
        number(each, "ControllerCapabilities", "NetworkPortCount") for each in fitted(document.get("Controllers"))
    )
    ports = max(1, int(sum(filter(None, counts))))
    return replace(adapter, fabric_ports=0 if _NOT_FOR_THE_FABRIC.search(adapter.name) else ports)


def read_dimms(server: Server) -> dict[str, list[Part]]:
    dimms = []
    for module in fitted(server.members(server.system, "Memory")):
        size = number(module, "CapacityMiB")
        # A GPU's own memory can be listed too, and so can an empty slot that does not say Absent.
        is_empty = size == 0 and health_of(module) not in _UNWELL
        if not is_empty and not (text(module, "MemoryDeviceType") or "").startswith("HBM"):
            dimm = part_of(module, text(module, "DeviceLocator") or text(module, "Id"))
            dimms.append(replace(dimm, size_bytes=None if size is None else int(size * _MIB)))
    return {"dimms": dimms}


def find_power_supplies(server: Server) -> list[Json]:
    return server.follow(server.chassis, "Power").get("PowerSupplies") or server.members(
        server.follow(server.chassis, "PowerSubsystem"), "PowerSupplies"
    )


def read_power_supplies(server: Server) -> dict[str, list[Part]]:
    return {"power_supplies": [_supply(server, supply) for supply in fitted(find_power_supplies(server))]}


def _supply(server: Server, document: Json) -> Part:
    supply = part_of(document, (text(document, "Name") or text(document, "Id") or "").removesuffix(" Status"))
    if "Status" not in document:
        # A DGX's supplies have none, but the sensors of their output do.
        output = dig(server.follow(document, "Metrics"), "OutputPowerWatts", "DataSourceUri")
        supply.health = health_of(server.client.get(output)) if output else None
    line, volts = text(document, "LineInputStatus"), number(document, "LineInputVoltage")
    if line:
        supply.has_input = line == "Normal"
    elif volts or (volts == 0 and supply.health in _UNWELL):
        # A supply that reads 0 V and does not complain may have no voltmeter.
        supply.has_input = volts != 0
    return supply


def read_ports(server: Server) -> list[Json]:
    ports = []
    for port in server.members(server.system, "EthernetInterfaces"):
        # This one is the USB link between the host and its BMC.
        if text(port, "Id") != "ToManager":
            mac = text(port, "MACAddress") or text(port, "PermanentMACAddress")
            state = {"LinkUp": "up", "LinkDown": "down", "NoLink": "down"}.get(text(port, "LinkStatus") or "")
            ports.append({"name": text(port, "Id"), "mac": mac and mac.lower(), "link": state})
    return ports
