"""The PCI devices of this host, from sysfs. They are listed whether or not a driver is loaded."""

from __future__ import annotations

from .system import System

_NVIDIA = "0x10de"
_DISPLAY_CONTROLLER = "0x03"
_OTHER_BRIDGE = "0x0680"


def gpu_addresses(system: System) -> list[str]:
    return _addresses(system, _NVIDIA, _DISPLAY_CONTROLLER)


def nvswitch_addresses(system: System) -> list[str]:
    """NVSwitches up to the H100 generation. Those of a B200 appear as ConnectX functions instead."""
    return _addresses(system, _NVIDIA, _OTHER_BRIDGE)


def _addresses(system: System, vendor: str, class_prefix: str) -> list[str]:
    addresses = sorted(device.name for device in system.path("/sys/bus/pci/devices").glob("*"))
    return [
        address
        for address in addresses
        if system.read(f"/sys/bus/pci/devices/{address}/vendor") == vendor
        and (system.read(f"/sys/bus/pci/devices/{address}/class") or "").startswith(class_prefix)
    ]
