"""Bring a host to a component."""

from __future__ import annotations

import shlex
from functools import partial

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from .. import apt, systemd
from ..change import Change
from ..reboot_reasons import require_reboot
from ..secure_boot import refuse_secure_boot
from ..system import System
from .component import Component
from .drift import Drift, is_unwanted, read_drift, unfinished_marker

_COMMAND_SECONDS = 1800


def plan_component(system: System, component: Component) -> Change | None:
    if is_unwanted(system, component):
        return None
    drift = read_drift(system, component)
    if not drift.diffs:
        return None
    if drift.packages and component.refuse_secure_boot:
        refuse_secure_boot(system)
    side_effect = None if component.disruptive else _harmful_side_effect(system, component, drift)
    return Change(
        summary=f"{component.name}, which {side_effect}" if side_effect else component.name,
        diffs=drift.diffs,
        prepare=partial(_download, system, component, drift) if drift.needs_downloads else None,
        apply=partial(_apply, system, component, drift),
        disruptive=component.disruptive or side_effect is not None,
    )


def _harmful_side_effect(system: System, component: Component, drift: Drift) -> str | None:
    reloads = drift.packages or drift.not_enabled or _rewrites_units(component, drift)
    if reloads and systemd.reload_endangers_containers(system):
        return "reloads systemd under GPU containers"
    # Such a package needs systemd of its own version, whose upgrade restarts udev and the network.
    if any(name.startswith("systemd-") for name in drift.packages) and system.path("/sys/module/nvidia").exists():
        return "may upgrade systemd"
    if drift.packages and apt.was_interrupted(system):
        return "must first finish an interrupted install"
    return None


def _rewrites_units(component: Component, drift: Drift) -> bool:
    changed = {diff.subject for diff in drift.files}
    return any(file.is_unit and (drift.unfinished or file.path in changed) for file in component.files)


def _download(system: System, component: Component, drift: Drift) -> None:
    for repository in component.repositories:
        if repository.difference(system):
            repository.write(system)
    for program in component.programs:
        if program.difference(system):
            program.download(system)
    if not drift.packages:
        return
    apt.finish_interrupted_install(system)
    complaints = apt.refresh(system)
    try:
        apt.download(system, list(drift.packages), may_remove=lambda name: name in component.replaces)
    except FleetError as error:
        raise FleetError(f"{error} {complaints}".strip()) from None


def _apply(system: System, component: Component, drift: Drift) -> None:
    if drift.reconfigures:
        _reconfigure(system, component, drift)
    _start_services(system, component, drift)
    unfinished_marker(system, component).unlink(missing_ok=True)
    _read_back(system, component)


def _reconfigure(system: System, component: Component, drift: Drift) -> None:
    write_atomically(unfinished_marker(system, component), b"")
    if component.reboot_if_exists and any(system.root.glob(component.reboot_if_exists.lstrip("/"))):
        require_reboot(system, component.name)

    # Files go first, since a package starts its service at once. Those for a group that it creates have to wait.
    for file in component.files:
        if (file.group is None or file.group_id() is not None) and file.difference(system):
            file.write(system)
    _install(system, component, drift)
    for path in drift.strays:
        system.path(path).unlink(missing_ok=True)
    for file in component.files:
        if file.difference(system):
            file.write(system)

    if _rewrites_units(component, drift):
        systemd.reload(system)
    for command in component.commands:
        system.run(shlex.split(command), timeout=_COMMAND_SECONDS).checked()


def _install(system: System, component: Component, drift: Drift) -> None:
    if drift.packages:
        systemd.mask_unless_installed(system, component.unwanted_services)
        apt.install(system, list(drift.packages))
    for program in component.programs:
        if program.difference(system):
            program.install(system)


def _start_services(system: System, component: Component, drift: Drift) -> None:
    units = systemd.read_units(system, component.units)
    systemd.enable(system, [name for name, unit in units.items() if not unit.enabled])
    for name, unit in units.items():
        if not drift.reconfigures and name not in drift.not_running:
            continue
        if component.reboot_to_restart and unit.has_run:
            require_reboot(system, component.name)
        elif unit.running and name in component.reloadable_services and not _rewrites_units(component, drift):
            systemd.reload_unit(system, name)
        else:
            systemd.restart(system, name)


def _read_back(system: System, component: Component) -> None:
    drift = read_drift(system, component)
    if drift.not_running:
        raise systemd.did_not_start(system, drift.not_running[0])
    if drift.diffs:
        subjects = ", ".join(diff.subject for diff in drift.diffs)
        raise FleetError(f"{component.name} was set up, but these are still not as they should be: {subjects}.")
