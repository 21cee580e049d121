"""Bring a host to a component."""

from __future__ import annotations

import shlex
from functools import partial

from ..._core.errors import FleetError
from ..._core.files import write_atomically
from .. import apt, systemd
from ..change import Change
from ..reboot_reasons import require_reboot
from ..system import System
from .component import Component
from .drift import Drift, read_drift, unfinished_marker

_COMMAND_SECONDS = 1800


def plan_component(system: System, component: Component) -> Change | None:
    drift = read_drift(system, component)
    if not drift.diffs:
        return None
    reloads = bool(drift.packages or drift.not_enabled) or _rewrites_units(component, drift)
    endangers_containers = reloads and systemd.reload_endangers_containers(system)
    summary = component.name
    if endangers_containers and not component.disruptive:
        summary += ", which reloads systemd under GPU containers"
    return Change(
        summary, drift.diffs, partial(_apply, system, component, drift), component.disruptive or endangers_containers
    )


def _rewrites_units(component: Component, drift: Drift) -> bool:
    changed = {diff.subject for diff in drift.files}
    return any(file.is_unit and (drift.unfinished or file.path in changed) for file in component.files)


def _apply(system: System, component: Component, drift: Drift) -> None:
    for repository in component.repositories:
        if repository.difference(system):
            repository.write(system)
    if drift.packages:
        _check_packages(system, component, list(drift.packages))
    if drift.reconfigures:
        _reconfigure(system, component, drift)
    _start_services(system, component, drift)
    unfinished_marker(system, component).unlink(missing_ok=True)
    _read_back(system, component)


def _check_packages(system: System, component: Component, requests: list[str]) -> None:
    apt.finish_interrupted_install(system)
    complaints = apt.refresh(system)
    try:
        apt.check_install(system, requests, may_remove=lambda name: name in component.replaces)
    except FleetError as error:
        raise FleetError(f"{error} {complaints}".strip()) from None


def _reconfigure(system: System, component: Component, drift: Drift) -> None:
    write_atomically(unfinished_marker(system, component), b"")
    if component.reboot_if_exists and any(system.root.glob(component.reboot_if_exists.lstrip("/"))):
        require_reboot(system, component.name)

    # Files go first, since a package starts its service at once. Those for a group that it creates have to wait.
    for file in component.files:
        if (file.group is None or file.group_id() is not None) and file.difference(system):
            file.write(system)
    if drift.packages:
        apt.install(system, list(drift.packages))
    for file in component.files:
        if file.difference(system):
            file.write(system)

    if _rewrites_units(component, drift):
        systemd.reload(system)
    for command in component.commands:
        system.run(shlex.split(command), timeout=_COMMAND_SECONDS).checked()


def _start_services(system: System, component: Component, drift: Drift) -> None:
    units = systemd.read_units(system, [*component.services, *component.boot_services])
    systemd.enable(system, [name for name, unit in units.items() if not unit.enabled])
    for name in units:
        if drift.reconfigures or name in drift.not_running:
            systemd.restart(system, name)


def _read_back(system: System, component: Component) -> None:
    drift = read_drift(system, component)
    if drift.not_running:
        raise systemd.did_not_start(system, drift.not_running[0])
    if drift.diffs:
        subjects = ", ".join(diff.subject for diff in drift.diffs)
        raise FleetError(f"{component.name} was set up, but these are still not as they should be: {subjects}.")
