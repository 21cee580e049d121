"""Refuse a pass whose variables would not do what they seem to say."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._core.errors import FleetError
from .._fleet.variables import HostVariables, plain_data
from .._repair.settings import OF_THE_TIMER, PREFIX, Settings, read_settings

SWITCHES = ("drain", "requeue", "reboot", "isolate", "tickets", "verify")
_CONTROLS = ("control_hold", "control_release", "control_acknowledge", "control_pause", "control_reset_breaker")
_OF_THE_FLEET = (PREFIX, "ledger_url", "gpufleet_scheduler", "gpufleet_state_dir")


def settings_of(task_vars: Mapping[str, Any], templar: Any) -> Settings:
    if given := [name for name in _CONTROLS if name in task_vars]:
        raise FleetError(f"{given[0]} is for control.yml, and heal.yml would not heed it. Run control.yml with it.")
    return settings_beside_controls(task_vars, templar)


def settings_beside_controls(task_vars: Mapping[str, Any], templar: Any) -> Settings:
    names = (name for name in task_vars if name.startswith(PREFIX) and not name.startswith(OF_THE_TIMER))
    return read_settings(evaluated(names, task_vars, templar))


def evaluated(names: Iterable[str], task_vars: Mapping[str, Any], templar: Any) -> dict[str, Any]:
    values = {}
    for name in names:
        try:
            values[str(name)] = plain_data(templar.template(task_vars[name]))
        except AnsibleError as error:
            raise FleetError(f"{name} cannot be evaluated: {error.message}") from None
    return values


def switches_on(settings: Settings) -> list[str]:
    return [PREFIX + switch for switch in SWITCHES if getattr(settings, switch)]


def read_fleet(hosts: Iterable[HostVariables]) -> dict[str, str]:
    """Return the inventory's serials by name, having seen that all hosts agree on what holds for the whole fleet."""
    serials: dict[str, str] = {}
    first = None
    for host in hosts:
        first = first or host
        _refuse_differences(first, host)
        # Its own serial will do. The tasks that need the inventory's report the mistake.
        with contextlib.suppress(FleetError):
            if serial := host.text("node_serial"):
                serials[host.name] = serial.strip()
    return serials


def _refuse_differences(one: HostVariables, other: HostVariables) -> None:
    """Whoever sets `heal_reboot: false` for one host must not learn from its reboot that only the first host counts."""
    ones, others = one.unevaluated(_OF_THE_FLEET), other.unevaluated(_OF_THE_FLEET)
    for name in sorted({*ones, *others}):
        if ones.get(name) != others.get(name) and not name.startswith(OF_THE_TIMER):
            raise FleetError(
                f"{name} is not the same for {one.name} and {other.name}, and it holds for the whole fleet. "
                "Set it for the group `all`. To spare a host, hold it with control.yml or leave it out with --limit."
            )
