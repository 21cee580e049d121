"""The parts that the BIOS finds. An iDRAC goes on listing them while the server is off, but without their health."""

from .https import Json
from .machine import Machine
from .resources import CHASSIS, SYSTEM, collection, health, link

_STORAGE = f"{SYSTEM}/Storage"
_BOSS = "BOSS.SL.12-1"
_FABRIC_SLOTS = range(32, 40)


def parts(machine: Machine) -> dict[str, Json]:
    return {
        SYSTEM: {name: link(f"{SYSTEM}/{name}") for name in ["EthernetInterfaces", "Memory", "Processors", "Storage"]},
        **collection(f"{SYSTEM}/Processors", _processors(machine)),
        **collection(f"{SYSTEM}/Memory", _dimms(machine)),
        **collection(f"{SYSTEM}/EthernetInterfaces", _ports(machine)),
        **collection(f"{CHASSIS}/NetworkAdapters", _adapters(machine)),
        **_storage(machine),
    }


def _status(machine: Machine, state: str = "OK") -> Json:
    return health(state if machine.powered or state != "OK" else None)


def _processors(machine: Machine) -> dict[str, Json]:
    cpus = {f"CPU.Socket.{socket}": {"ProcessorType": "CPU", "Status": _status(machine)} for socket in (1, 2)}
    gpus = {
        f"Video.Slot.{21 + index}-1": {
            "FirmwareVersion": "96.00.74.00.01",
            "Model": "NVIDIA H100 80GB HBM3",
            "ProcessorType": "GPU",
            "SerialNumber": f"{machine.spec.service_tag}-GPU{index}",
            "Status": _status(machine),
        }
        for index in range(machine.spec.gpus)
    }
    if "missing_gpu" in machine.faults:
        gpus.pop("Video.Slot.24-1", None)
    return {**cpus, **gpus}


def _dimms(machine: Machine) -> dict[str, Json]:
    slots = [f"{socket}{number}" for socket in "AB" for number in range(1, 17 if machine.spec.gpus else 9)]
    troubles = {"memory_errors": ("A3", "Warning"), "failed_dimm": ("B2", "Critical")}
    states = dict(trouble for fault, trouble in troubles.items() if fault in machine.faults)
    return {
        f"DIMM.Socket.{slot}": {
            "CapacityMiB": 65536,
            "DeviceLocator": f"DIMM {slot}",
            "MemoryType": "DRAM",
            "Name": f"DIMM {slot}",
            "PartNumber": "M321R8GA0BB0-CQKZJ",
            "SerialNumber": f"{machine.spec.service_tag}-{slot}",
            "Status": _status(machine, states.get(slot, "OK")),
        }
        for slot in slots
        if not (slot == "B7" and "missing_dimm" in machine.faults)
    }


def _ports(machine: Machine) -> dict[str, Json]:
    mac, link_status = machine.spec.mac.upper(), "LinkDown" if "link_down" in machine.faults else "LinkUp"
    port = {"MACAddress": mac, "PermanentMACAddress": mac, "LinkStatus": link_status, "Status": health()}
    return {"NIC.Embedded.1-1-1": port}


def _adapters(machine: Machine) -> dict[str, Json]:
    def adapter(manufacturer: str, model: str | None, serial: str | None, ports: int) -> Json:
        return {
            "Controllers": [{"ControllerCapabilities": {"NetworkPortCount": ports}}],
            "Manufacturer": manufacturer,
            "Model": model,
            "Name": "Network Adapter View",
            "SerialNumber": serial,
            "Status": _status(machine),
        }

    cards = {
        f"InfiniBand.Slot.{slot}": adapter(
            "Mellanox Technologies", "ConnectX-7 Single Port NDR", f"{machine.spec.service_tag}-HCA{slot}     ", 1
        )
        for slot in (_FABRIC_SLOTS if machine.spec.gpus else ())
    }
    if "missing_adapter" in machine.faults:
        cards.pop("InfiniBand.Slot.35", None)
    return {"NIC.Embedded.1": adapter("Broadcom Inc. and subsidiaries", None, None, 2), **cards}


def _storage(machine: Machine) -> dict[str, Json]:
    def drive(label: str, model: str, size: int, is_failing: bool = False) -> Json:
        return {
            "CapacityBytes": size,
            "FailurePredicted": is_failing,
            "MediaType": "SSD",
            "Model": model,
            "PredictedMediaLifeLeftPercent": 100,
            "Protocol": "PCIe",
            "SerialNumber": f"{machine.spec.service_tag}-{label}",
            "Status": _status(machine, "Warning" if is_failing else "OK"),
        }

    boot = {
        f"Disk.Direct.{slot}-{slot}:{_BOSS}": drive(f"BOOT{slot}", "Dell NVMe ISE 7450 RI M.2 480GB", 480_103_981_056)
        for slot in (() if "missing_boot_drive" in machine.faults else (0, 1))
    }
    data = {
        f"Disk.Bay.{bay}:Enclosure.Internal.0-1": drive(
            f"NVME{bay}", "Dell Ent NVMe CM7", 3_840_755_982_336, bay == 1 and "failing_drive" in machine.faults
        )
        for bay in range(4 if machine.spec.gpus else 2)
    }
    controllers, drives = {}, {}
    for id_, name, attached in ((_BOSS, "BOSS-N1 Monolithic", boot), ("CPU.1", "CPU.1", data)):
        by_uri = {f"{_STORAGE}/{id_}/Drives/{bay}": {"Id": bay, **fitted} for bay, fitted in attached.items()}
        controllers[id_] = {"Drives": list(map(link, by_uri)), "Name": name, "Status": _status(machine)}
        drives.update(by_uri)
    return {**collection(_STORAGE, controllers), **drives}
