"""What can be wrong with the server's parts, and what an iDRAC says about it. The texts are from Dell's registry."""

from dataclasses import dataclass

SUPPLIES = range(1, 7)


@dataclass(frozen=True)
class Event:
    code: str
    sensor_type: str
    sensor_number: int
    event_data: str
    """The SEL has these IPMI bytes where other logs have the code."""
    message: str
    severity: str = "Critical"
    recovery: str | None = None
    """What is logged when it is over."""


@dataclass(frozen=True)
class HardwareFault:
    description: str
    events: tuple[Event, ...] = ()


def _input_lost(slot: int) -> Event:
    message = (
        f"The Power Supply Unit (PSU) {slot} is not receiving input power because of issues in PSU or cable "
        "connections."
    )
    recovery = f"The input power for power supply {slot} has been restored."
    return Event("PSU0003", "Power Supply / Converter", 97 + slot, "6f03ffff", message, recovery=recovery)


_FAN = "Fan 3A RPM is less than the lower critical threshold."
_HEAT = "The system inlet temperature is greater than the upper critical threshold."
_CORRECTED = "Correctable memory errors detected for DIMM_A3."
_LOST_DATA = (
    "Multi-bit memory errors are detected on the memory device at location(s) DIMM_B2. Immediately replace the DIMM."
)
_DRIVE = "A predictive failure detected on drive 1 in disk drive bay 1."
_OPEN = "The chassis is open while the power is off."
_CLOSED = "The chassis is closed while the power is off."
_BUS = "A bus fatal error was detected on a component at slot 23."
_BOOT = "System Firmware Progress"

HARDWARE_FAULTS = {
    "no_power": HardwareFault("No supply has input, so the server stays off.", tuple(map(_input_lost, SUPPLIES))),
    "failed_supply": HardwareFault("One power supply has no input, so health is Critical.", (_input_lost(1),)),
    # An iDRAC notes a lost link only in its Lifecycle log, and a part that it never saw nowhere.
    "link_down": HardwareFault("The port from which the server network-boots has no link."),
    "missing_gpu": HardwareFault("The GPU in slot 24 is not found."),
    "missing_adapter": HardwareFault("The fabric adapter in slot 35 is not found."),
    "missing_dimm": HardwareFault("DIMM B7 is not found."),
    "missing_boot_drive": HardwareFault(
        "The BOSS card has no drives.", (Event("PST0081", _BOOT, 30, "6f0081ff", "No bootable devices."),)
    ),
    "failed_fan": HardwareFault(
        "Fan 3A stands still.",
        (Event("FAN0001", "Fan", 60, "01520004", _FAN, recovery="Fan 3A RPM is within range."),),
    ),
    "hot_inlet": HardwareFault(
        "The air at the inlet is above its critical limit.",
        (
            Event(
                "TMP0121", "Temperature", 5, "0159aca6", _HEAT, recovery="The system inlet temperature is within range."
            ),
        ),
    ),
    "memory_errors": HardwareFault(
        "DIMM A3 needs many corrections.", (Event("MEM0702", "Memory", 27, "07a1c004", _CORRECTED, "Warning"),)
    ),
    "failed_dimm": HardwareFault("DIMM B2 has lost data.", (Event("MEM0001", "Memory", 2, "6fa1c102", _LOST_DATA),)),
    "failing_drive": HardwareFault(
        "The drive in bay 1 predicts its failure.",
        (Event("PDR1002", "Drive Slot/Bay", 161, "6f02ffff", _DRIVE, "Warning"),),
    ),
    "intrusion": HardwareFault(
        "The chassis has been opened.",
        (Event("SEC0033", "Physical Chassis Security", 115, "6f8002ff", _OPEN, recovery=_CLOSED),),
    ),
    "bus_error": HardwareFault(
        "The PCIe link of slot 23 has had a fatal error.",
        (Event("PCI1360", "Critical Interrupt", 56, "6faa0097", _BUS),),
    ),
}
