"""The update service."""

from .https import Json
from .resources import BIOS_VERSION, FIRMWARE_VERSION, ROOT, collection, link
from .service import Service


class Firmware(Service):
    def resources(self) -> dict[str, Json]:
        return _firmware()


def _firmware() -> dict[str, Json]:
    inventory = f"{ROOT}/UpdateService/FirmwareInventory"
    images = [
        ("Current-159", BIOS_VERSION, "BIOS.Setup.1-1"),
        ("Installed-159", BIOS_VERSION, "BIOS.Setup.1-1"),
        ("Previous-159", "1.3.6", "BIOS.Setup.1-1"),
        ("Installed-25227", FIRMWARE_VERSION, "iDRAC.Embedded.1-1"),
    ]
    members = {f"{role}-{version}__{device}": {"Version": version} for role, version, device in images}
    return {f"{ROOT}/UpdateService": {"FirmwareInventory": link(inventory)}, **collection(inventory, members)}
