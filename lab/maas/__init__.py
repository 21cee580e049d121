"""A stateful stand-in for MAAS 3.4, which powers machines through their BMCs and waits for them to network-boot."""

from .hardware import BOOT_DRIVE_MODEL, Drive, Hardware
from .machines import Status
from .messages import Request
from .power import PowerDriver, PowerError
from .server import SimulatedMaas
from .spec import BootedServer, Fault, Installation, MaasSpec

__all__ = [
    "BOOT_DRIVE_MODEL",
    "BootedServer",
    "Drive",
    "Fault",
    "Hardware",
    "Installation",
    "MaasSpec",
    "PowerDriver",
    "PowerError",
    "Request",
    "SimulatedMaas",
    "Status",
]
