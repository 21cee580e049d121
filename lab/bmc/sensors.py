"""Power supplies, fans and temperatures. While the server is off, only the supplies and the inlet are measured."""

from .hardware_faults import SUPPLIES
from .https import Json
from .machine import Machine
from .resources import CHASSIS, health


def sensors(machine: Machine) -> dict[str, Json]:
    return {
        f"{CHASSIS}/Power": {"PowerSupplies": [_supply(machine, slot) for slot in SUPPLIES]},
        f"{CHASSIS}/Thermal": {
            "Fans": [_fan(machine, slot) for slot in range(1, 7)],
            "Temperatures": _temperatures(machine),
        },
    }


def _supply(machine: Machine, slot: int) -> Json:
    has_input = "no_power" not in machine.faults and (slot > 1 or "failed_supply" not in machine.faults)
    return {
        "LineInputVoltage": 240 if has_input else 0,
        "Model": "PWR SPLY,2800W,RDNT",
        "Name": f"PS{slot} Status",
        "SerialNumber": f"{machine.spec.service_tag}-PSU{slot}",
        "Status": health("OK" if has_input else "Critical"),
    }


def _fan(machine: Machine, slot: int) -> Json:
    speed, state = (0, "Critical") if slot == 3 and "failed_fan" in machine.faults else (8400, "OK")
    return {
        "LowerThresholdCritical": 480,
        "LowerThresholdNonCritical": 840,
        "Name": f"System Board Fan{slot}A",
        "Reading": speed if machine.powered else None,
        "ReadingUnits": "RPM",
        "Status": health(state if machine.powered else None),
    }


def _temperatures(machine: Machine) -> list[Json]:
    celsius, state = (44, "Critical") if "hot_inlet" in machine.faults else (22, "OK")
    inlet = {
        "Name": "System Board Inlet Temp",
        "ReadingCelsius": celsius,
        "Status": health(state),
        "UpperThresholdCritical": 42,
        "UpperThresholdNonCritical": 38,
    }
    cpus = [
        {"Name": f"CPU{socket} Temp", "ReadingCelsius": 48, "Status": health(), "UpperThresholdCritical": 103}
        for socket in ((1, 2) if machine.powered else ())
    ]
    return [inlet, *cpus]
