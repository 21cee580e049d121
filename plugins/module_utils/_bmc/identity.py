"""What a Redfish service says about itself to someone who has not logged in."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from .._core.errors import FleetError
from .._core.identifiers import normalize_mac
from .documents import Json, dig, text
from .errors import WrongSerialError


@dataclass(frozen=True)
class Identity:
    vendor: str | None = None
    serial: str | None = None
    mac: str | None = None
    """Of the BMC itself."""

    def is_of(self, serial: str | None, mac: str | None) -> bool:
        """Serials decide where both are known: a repair changes the MAC address."""
        if self.serial and serial:
            return self.serial.casefold() == serial.strip().casefold()
        return self.mac is not None and self.mac == mac

    def refuse_if_not(self, serial: str) -> None:
        """One that tells no serial passes."""
        if self.serial and not self.is_of(serial, None):
            raise WrongSerialError(
                f"This is the BMC of {self.serial}, not of {serial}, so it was left alone. "
                "Correct bmc_address or node_serial, or the cabling."
            )


def read_identity(root: Json) -> Identity:
    """Dell states both. Supermicro and AMI end their UUID with the MAC address, AMI backwards. Lenovo has neither."""
    oem = root.get("Oem")
    vendor = text(root, "Vendor") or (next(iter(oem), None) if isinstance(oem, dict) else None)
    mac = mac_or_none(text(oem, "Dell", "ManagerMACAddress"))
    in_uuid = mac_or_none((text(root, "UUID") or "")[-12:])
    if in_uuid and dig(oem, "Supermicro") is not None:
        mac = in_uuid
    elif in_uuid and vendor == "AMI":
        mac = ":".join(reversed(in_uuid.split(":")))
    return Identity(vendor, text(oem, "Dell", "ServiceTag"), mac)


def mac_or_none(spelling: str | None) -> str | None:
    """Firmware shows zeros for an address that it has not read yet."""
    with contextlib.suppress(FleetError):
        mac = normalize_mac(spelling)
        return mac if mac.strip("0:") else None
    return None
