"""What a host has of NVIDIA's driver: in packages, on disk and in the running kernel."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._core.commands import CommandNotFoundError
from .. import apt
from ..system import System
from .catalog import FAMILY, KERNEL_METAPACKAGE, VERSION

PIN_PATH = "/etc/apt/preferences.d/gpufleet-nvidia-driver"


@dataclass(frozen=True)
class DriverState:
    packages: dict[str, apt.Package]
    pin: str | None
    built_version: str | None
    """Of the module on disk, for the running kernel."""
    loaded_version: str | None
    nouveau_loaded: bool

    def driver_packages(self) -> list[str]:
        """The installed packages of any driver. The container toolkit has versions of another shape."""
        return [
            name
            for name, package in self.packages.items()
            if FAMILY.search(name) and VERSION.fullmatch(apt.upstream_version(package.version))
        ]

    def packages_at(self, version: str) -> list[str]:
        return [name for name in self.driver_packages() if apt.upstream_version(self.packages[name].version) == version]

    def not_held(self, version: str) -> list[str]:
        kernel = [name for name in self.packages if KERNEL_METAPACKAGE.fullmatch(name)]
        return [name for name in [*self.packages_at(version), *kernel] if not self.packages[name].held]


def read_driver_state(system: System) -> DriverState:
    return DriverState(
        packages=apt.installed_packages(system),
        pin=system.read(PIN_PATH),
        built_version=_built_version(system),
        loaded_version=system.read("/sys/module/nvidia/version"),
        nouveau_loaded=system.path("/sys/module/nouveau").exists(),
    )


def distribution(system: System) -> str:
    match = re.search(r'^ID="?(\w+)', system.read("/etc/os-release") or "", re.MULTILINE)
    return match.group(1) if match else "an unknown system"


def kernel_releases(system: System) -> list[str]:
    """The running kernel, and a newer one that the next reboot would start."""
    running = system.run(["uname", "--kernel-release"]).checked().stdout.strip()
    on_disk = [image.name.removeprefix("vmlinuz-") for image in system.path("/boot").glob("vmlinuz-*")]
    newest = max([running, *on_disk], key=lambda release: [int(number) for number in re.findall(r"\d+", release)])
    return sorted({running, newest})


def _built_version(system: System) -> str | None:
    # Debian's packaging gives the module other names.
    for name in ("nvidia", "nvidia-current-open", "nvidia-current"):
        try:
            answer = system.run(["modinfo", "-F", "version", name])
        except CommandNotFoundError:
            return None
        if answer.status == 0:
            return answer.stdout.strip()
    return None
