"""The server's parts and sensors."""

from .https import Json
from .machine import Machine
from .resources import CHASSIS, ROOT, SYSTEM, collection, health, link
from .service import Service

_SUPPLIES = 6


class Hardware(Service):
    def resources(self) -> dict[str, Json]:
        return {**_parts(self.machine), **_chassis(self.machine)}


def _parts(machine: Machine) -> dict[str, Json]:
    cpus = {f"CPU.Socket.{socket}": {"ProcessorType": "CPU", "Status": health()} for socket in (1, 2)}
    gpus = {
        f"Video.Slot.{21 + index}-1": {
            "FirmwareVersion": "96.00.74.00.01",
            "Model": "NVIDIA H100 80GB HBM3",
            "ProcessorType": "GPU",
            "SerialNumber": f"{machine.spec.service_tag}-GPU{index}",
            "Status": health(),
        }
        for index in range(machine.spec.gpus)
    }
    port = {"MACAddress": machine.spec.mac.upper(), "LinkStatus": "LinkUp", "Status": health()}
    return {
        **collection(f"{SYSTEM}/Processors", {**cpus, **gpus}),
        **collection(f"{SYSTEM}/EthernetInterfaces", {"NIC.Embedded.1-1-1": port}),
    }


def _chassis(machine: Machine) -> dict[str, Json]:
    supplies = [
        {"Name": f"PS{slot} Status", "Status": health(slot > 1 or "failed_supply" not in machine.faults)}
        for slot in range(1, _SUPPLIES + 1)
    ]
    fans = [
        {"Name": f"System Board Fan{slot}A", "Reading": 8400, "ReadingUnits": "RPM", "Status": health()}
        for slot in range(1, 7)
    ]
    inlet = {"Name": "System Board Inlet Temp", "ReadingCelsius": 22, "Status": health()}
    chassis = {name: link(f"{CHASSIS}/{name}") for name in ["Power", "Thermal"]}
    return {
        **collection(f"{ROOT}/Chassis", {"System.Embedded.1": chassis}),
        f"{CHASSIS}/Power": {"PowerSupplies": supplies},
        f"{CHASSIS}/Thermal": {"Fans": fans, "Temperatures": [inlet]},
    }
