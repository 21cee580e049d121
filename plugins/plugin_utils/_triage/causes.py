"""Why a server does not come up, and what to do about it. The names are public."""

from __future__ import annotations

from dataclasses import dataclass

NEXT_STEPS = {
    "bmc_unreachable": (
        "Check the power cords and the PDU, then the cable in the BMC's port. "
        "If many servers have this, check the way from the controller to the management network."
    ),
    "bmc_password": "Read the password off the server's pull-out tag, and correct it in the inventory.",
    "wrong_server": "Read the serial off the server in this position. Correct the inventory, or the BMC's cable.",
    "no_power": "Check the power cords, the PDU and its breakers. If they are live, have the supplies replaced.",
    "power_control": "Check that MAAS can reach the BMC, and has the right login for it. Then try the power button.",
    "stuck_in_post": (
        "Look at the console. If it is updating firmware, leave it on. Otherwise unplug it, and reseat the part that "
        "the console names."
    ),
    "wrong_cable": "Move the boot cable to the port with the inventory's MAC address, or correct node_mac.",
    "no_link": "Reseat or replace the boot port's cable, and check that its switch port is on.",
    "no_pxe_offer": (
        "Check that the cable goes to the right switch port, on MAAS's VLAN and set as an edge port, and that the BIOS "
        "boots from that port. If many servers have this, check MAAS's DHCP and look for a second DHCP server."
    ),
    "wrong_clock": "Set the clock in the BIOS. If it does not keep the time, replace the CMOS battery.",
    "missing_drive": "Reseat the drive, its card and their cables, or fit one. If it is there, correct os_root_disk.",
    "hardware_fault": "Have the part that is named reseated or replaced.",
    "failed_test": "Have the part that failed the test replaced, then test the machine again in MAAS.",
    "failed_script": "Read the script's output. If it could not fetch packages, check MAAS's mirror and proxy.",
    "no_ssh": "Look at the console. Check the boot order, and that the controller can reach the server's address.",
    "unknown": "Watch the console during another attempt, and read the machine's events in MAAS.",
    "missing_part": "Reseat the part that is named and its cables, or have it fitted.",
}
STOP_NO_BOOT = ("missing_part", "hardware_fault")
"""A server may run in spite of these."""


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    evidence: str

    @property
    def next_step(self) -> str:
        return NEXT_STEPS[self.cause]
