"""What the operator has asked for. Each field is the variable `upgrade_FIELD`. Durations are in seconds."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

from ...module_utils._core import schema
from ...module_utils._core.errors import FleetError, did_you_mean, refuse_near_miss
from .._repair.settings import at_least, switch

PREFIX = "upgrade_"
KINDS = ("driver", "firmware", "kernel")


@dataclass(frozen=True)
class UpgradeSettings:
    what: str
    batch_size: int = 16
    canary: tuple[str, ...] = ()
    drain_timeout: float = 24 * 3600
    check_timeout: float = 900
    give_up: tuple[str, ...] = ()
    take_over: bool = False


VARIABLES = tuple(PREFIX + setting.name for setting in fields(UpgradeSettings))


def read_upgrade_settings(variables: Mapping[str, Any], fleet: Collection[str]) -> UpgradeSettings:
    """`variables` are all that start with the prefix. Null counts as not set."""

    def hosts(value: Any, place: str) -> tuple[str, ...]:
        listed = value.split(",") if isinstance(value, str) else schema.texts(value, place)
        names = tuple(filter(None, map(str.strip, listed)))
        for name in names:
            if name not in fleet:
                raise FleetError(f"{place} names {name}, which is not in gpu_nodes.{did_you_mean(name, fleet)}")
        return names

    readers: dict[str, schema.Reader[Any]] = {
        "what": schema.one_of(*KINDS),
        "batch_size": at_least(1),
        "canary": hosts,
        "drain_timeout": schema.number,
        "check_timeout": schema.number,
        "give_up": hosts,
        "take_over": switch,
    }
    given = {}
    for variable, value in variables.items():
        # An inventory may have a variable such as upgrade_packages for a role of its own.
        refuse_near_miss(variable, PREFIX, readers)
        if variable in VARIABLES and value is not None:
            given[variable.removeprefix(PREFIX)] = readers[variable.removeprefix(PREFIX)](value, variable)
    if "what" not in given:
        raise FleetError(f"Say what to upgrade: -e upgrade_what={', '.join(KINDS[:-1])} or {KINDS[-1]}.")
    return UpgradeSettings(**given)
