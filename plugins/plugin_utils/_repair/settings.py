"""What the site allows. Each field is the variable `heal_FIELD`. Durations are in seconds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ...module_utils._core import schema
from ...module_utils._core.durations import DAY, HOUR, MINUTE
from ...module_utils._core.errors import FleetError, did_you_mean
from .._ledger.records import FIXES, Work

PREFIX = "heal_"

OF_THE_TIMER = "heal_timer"
"""The role of that name has variables of its own."""
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Settings:
    drain: bool = False
    requeue: bool = False
    reboot: bool = False
    """Allows all of `fixes`."""
    isolate: bool = False
    tickets: bool = False
    verify: bool = False
    fixes: tuple[Work, ...] = FIXES
    max_per_hour: int = 5
    max_out: str = "5%"
    """A number of hosts, or a share of the fleet, which is at least one host."""
    reboot_limit: int = 2
    reboot_window: float = 3 * DAY
    repeat_limit: int = 3
    repeat_window: float = 30 * DAY
    incident_size: int = 3
    incident_window: float = HOUR
    drain_timeout: float = 2 * DAY
    fix_timeout: float = HOUR / 2
    retest_timeout: float = HOUR
    unknown_timeout: float = HOUR
    settle_time: float = HOUR / 6
    link_probation: float = HOUR / 6

    @property
    def memory(self) -> float:
        """How far back the policy looks at closed cases."""
        return max(self.repeat_window, self.reboot_window, DAY)


def read_settings(variables: Mapping[str, Any]) -> Settings:
    """Of `variables`, only those that start with `heal_` are looked up. Null counts as not set."""
    given = {}
    for variable in variables:
        if not variable.startswith(PREFIX) or variable.startswith(OF_THE_TIMER):
            continue
        if variable not in VARIABLES:
            hint = did_you_mean(variable, VARIABLES) or " docs/repair-policy.md lists them."
            raise FleetError(f"{variable} is not a setting.{hint}")
        if variables[variable] is not None:
            name = variable.removeprefix(PREFIX)
            given[name] = _READERS[name](variables[variable], variable)
    return Settings(**given)


def switch(value: Any, place: str) -> bool:
    # `-e heal_drain=true` arrives as text.
    return schema.flag(_FLAGS.get(str(value).lower(), value), place)


def _fixes(value: Any, place: str) -> tuple[Work, ...]:
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
    chosen = schema.list_of(schema.one_of(*(fix.value for fix in FIXES)))(names, place)
    return tuple(fix for fix in FIXES if fix.value in chosen)


def _hosts_or_share(value: Any, place: str) -> str:
    text = str(value).strip()
    is_share = re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?%", text) and 0 < float(text[:-1]) <= 100
    if not is_share and not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise FleetError(f"{place} must be a number of hosts, such as 20, or a share, such as 5%, not {value!r}.")
    return text


def at_least(least: int) -> schema.Reader[int]:
    def read(value: Any, place: str) -> int:
        if schema.whole_number(value, place) < least:
            raise FleetError(f"{place} must be at least {least}, not {value}.")
        return int(value)

    return read


def _time_for_a_fix(value: Any, place: str) -> float:
    seconds = schema.number(value, place)
    if seconds < MINUTE:
        raise FleetError(
            f"{place} must be at least {MINUTE}, not {value}. It is in seconds, and a host that takes longer to "
            "reboot is power cycled."
        )
    return seconds


_READERS: dict[str, schema.Reader[Any]] = {
    **{setting.name: {"bool": switch}.get(str(setting.type), schema.number) for setting in fields(Settings)},
    "fixes": _fixes,
    "fix_timeout": _time_for_a_fix,
    "max_out": _hosts_or_share,
    "max_per_hour": at_least(1),
    "reboot_limit": at_least(1),
    "repeat_limit": at_least(2),
    "incident_size": at_least(2),
}
VARIABLES = tuple(PREFIX + name for name in _READERS)
