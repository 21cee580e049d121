"""Read the versions that a server runs, and work out which images it needs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..documents import text
from ..info import SUBSETS
from ..server import Server
from .images import BIOS, BMC, Image

Installed = dict[str, dict[str, "str | None"]]
"""By component, the version of each part that it names. A pattern may name several, or none."""


@dataclass(frozen=True)
class Difference:
    component: str
    current: str
    wanted: str
    image: Image | None
    obstacle: str = ""
    """Why there is no image to send."""

    def describe(self, reason: str) -> str:
        return f"firmware {self.component} {self.current} to {self.wanted} ({self.obstacle or reason})"


def read_installed(server: Server, components: Collection[str]) -> Installed:
    """The manager and the system say what runs. The inventory may spell that differently, or show what is flashed."""
    installed: Installed = {}
    if BMC in components:
        installed[BMC] = {BMC: text(server.manager, "FirmwareVersion")}
    if BIOS in components:
        installed[BIOS] = {BIOS: text(server.system, "BiosVersion")}
    devices = [component for component in components if component not in installed]
    inventory = [entry for entry in SUBSETS["firmware"](server) if entry["active"]] if devices else []
    for pattern in devices:
        matching = (entry for entry in inventory if fnmatchcase(entry["component"], pattern))
        installed[pattern] = {entry["component"]: entry["version"] for entry in matching}
    return installed


def runs(installed: Installed, versions: Mapping[str, str]) -> bool:
    return all(set(installed[component].values()) == {version} for component, version in versions.items())


def summary(parts: Mapping[str, str | None]) -> str:
    return ", ".join(sorted({version or "unknown" for version in parts.values()})) or "unknown"


def differences(installed: Installed, wanted: Mapping[str, list[str]], images: list[Image]) -> list[Difference]:
    """In the order of updating: the BMC, which flashes the rest, then the BIOS, then the devices."""
    found = []
    for component in sorted(wanted, key=lambda component: (component != BMC, component != BIOS)):
        parts, right = installed[component], wanted[component]
        if parts and all(version in right for version in parts.values()):
            continue
        image = next((each for each in images if each.component == component and each.version in right), None)
        if not parts:
            image, obstacle = None, "the BMC lists no such component"
        elif None in parts.values():
            image, obstacle = None, "the BMC shows no version, so an update could not be proved"
        else:
            obstacle = "" if image else "firmware_images has no image for it"
        goal = image.version if image else " or ".join(right)
        found.append(Difference(component, summary(parts), goal, image, obstacle))
    return found
