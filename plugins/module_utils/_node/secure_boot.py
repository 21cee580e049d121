"""Under Secure Boot the kernel refuses modules that were built on the host, unless DKMS's key is enrolled."""

from __future__ import annotations

from .._core.errors import FleetError
from .system import System

_VARIABLE = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


def refuse_secure_boot(system: System) -> None:
    variable = system.path(_VARIABLE)
    if variable.exists() and variable.read_bytes()[-1:] == b"\x01":
        raise FleetError(
            "Secure Boot is on, so the kernel would refuse a driver that is built on this host. Turn it off in the "
            "BIOS, or enrol DKMS's key with mokutil and set node_secure_boot_key_enrolled."
        )
