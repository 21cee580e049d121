"""PCI functions as sysfs shows them, in enough detail for the real lspci and setpci."""

import struct
from dataclasses import dataclass
from pathlib import Path

from lab import files

_BRIDGE_CLASS = 0x060400
_HAS_CAPABILITIES = 0x10
_EXPRESS_OFFSET, _EXPRESS_ID = 0x40, 0x10
_EXTENDED_OFFSET, _ACS_VERSION_1 = 0x100, 0x0001000D
_ACS_SUPPORTED = 0x005F
# Source validation, request and completion redirect, upstream forwarding: what the kernel turns on.
_ACS_ENABLED = 0x001D


@dataclass(frozen=True)
class Function:
    address: str
    vendor: int
    device: int
    device_class: int
    has_acs: bool = False

    def write(self, directory: Path) -> None:
        attributes = {
            "vendor": f"{self.vendor:#06x}",
            "device": f"{self.device:#06x}",
            "class": f"{self.device_class:#08x}",
            "irq": "0",
            "resource": "\n".join([" ".join([f"{0:#018x}"] * 3)] * 7),
        }
        for name, value in attributes.items():
            files.write(directory / name, f"{value}\n")
        files.write(directory / "config", self._configuration_space())

    def _configuration_space(self) -> bytes:
        space = bytearray(4096)
        struct.pack_into("<HHHHI", space, 0, self.vendor, self.device, 0, _HAS_CAPABILITIES, self.device_class << 8)
        is_bridge = self.device_class == _BRIDGE_CLASS
        header_type, express_port_type = (1, 6) if is_bridge else (0, 0)
        space[0x0E], space[0x34] = header_type, _EXPRESS_OFFSET
        struct.pack_into("<HH", space, _EXPRESS_OFFSET, _EXPRESS_ID, 2 | express_port_type << 4)
        if self.has_acs:
            struct.pack_into("<IHH", space, _EXTENDED_OFFSET, _ACS_VERSION_1, _ACS_SUPPORTED, _ACS_ENABLED)
        return bytes(space)


def bridge(address: str, *, has_acs: bool) -> Function:
    return Function(address, 0x1000, 0xC030, _BRIDGE_CLASS, has_acs)


def h100(address: str) -> Function:
    return Function(address, 0x10DE, 0x2330, 0x030200)


def nvswitch(address: str) -> Function:
    return Function(address, 0x10DE, 0x22A3, 0x068000)


def connectx7(address: str, *, is_infiniband: bool) -> Function:
    return Function(address, 0x15B3, 0x1021, 0x020700 if is_infiniband else 0x020000)
