"""How a host differs from a component."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from .. import apt, systemd
from ..change import Diff
from ..reboot_reasons import reboot_reasons
from ..system import System
from .component import Component


@dataclass(frozen=True)
class Drift:
    repositories: list[Diff]
    packages: dict[str, Diff]
    """By the request that apt is to be given."""
    programs: list[Diff]
    files: list[Diff]
    strays: list[str]
    """Files in the component's own directories that it does not list."""
    not_enabled: list[str]
    not_running: list[str]
    unfinished: bool
    """An earlier run began to reconfigure the component and did not get to the end."""

    @property
    def needs_downloads(self) -> bool:
        return bool(self.repositories or self.packages or self.programs)

    @property
    def reconfigures(self) -> bool:
        return bool(self.packages or self.programs or self.files or self.strays or self.unfinished)

    @property
    def diffs(self) -> list[Diff]:
        return [
            *self.repositories,
            *self.packages.values(),
            *self.programs,
            *self.files,
            *(Diff(path, "present\n", "absent\n") for path in self.strays),
            *(Diff(name, "disabled\n", "enabled\n") for name in self.not_enabled),
            *(Diff(name, "stopped\n", "started\n") for name in self.not_running),
            *([Diff("the last change", "unfinished\n", "finished\n")] if self.unfinished else []),
        ]


def read_drift(system: System, component: Component) -> Drift:
    units = systemd.read_units(system, component.units)
    stopped = [
        name for name, unit in units.items() if unit.failed or not (unit.running or name in component.boot_services)
    ]
    waits_for_reboot = component.reboot_to_restart and component.name in reboot_reasons(system)
    return Drift(
        repositories=[diff for repository in component.repositories if (diff := repository.difference(system))],
        packages=_missing_packages(system, component),
        programs=[diff for program in component.programs if (diff := program.difference(system))],
        files=[diff for file in component.files if (diff := file.difference(system))],
        strays=_strays(system, component),
        not_enabled=[name for name, unit in units.items() if not unit.enabled],
        not_running=[] if waits_for_reboot else stopped,
        unfinished=unfinished_marker(system, component).exists(),
    )


def is_unwanted(system: System, component: Component) -> bool:
    return bool(component.unless_installed and apt.installed_packages(system).keys() & set(component.unless_installed))


def missing_requirements(system: System, component: Component) -> list[str]:
    installed = apt.installed_packages(system) if component.requires else {}
    return [name for name in component.requires if name not in installed]


def unfinished_marker(system: System, component: Component) -> Path:
    """Unlike a handler, this outlives a killed run, so the restart that a new file needs is never lost."""
    return system.path("/var/lib/gpufleet/unfinished") / re.sub(r"\W+", "-", component.name.lower())


def _strays(system: System, component: Component) -> list[str]:
    present = [
        f"{directory.rstrip('/')}/{path.name}"
        for directory in component.owned_directories
        for path in system.path(directory).glob("*")
        if not path.is_dir()
    ]
    return sorted(set(present) - {file.path for file in component.files})


def _missing_packages(system: System, component: Component) -> dict[str, Diff]:
    if not component.packages or (component.unless_program and system.has_program(component.unless_program)):
        return {}
    installed = apt.installed_packages(system)
    missing = {}
    for request in component.packages:
        name, _, version = request.partition("=")
        current = installed[name].version if name in installed else None
        if current is None or version not in ("", current):
            missing[request] = Diff(name, f"{current or 'not installed'}\n", f"{version or 'installed'}\n")
    return missing
