"""What a site expects of a node, and where it overrules the checks."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from ..._core.errors import FleetError
from ..._core.findings import Action, Finding, Verdict
from ..._core.profiles import Profile
from ..._core.schema import (
    by_name,
    day,
    flag,
    list_of,
    mapping_of,
    number,
    one_of,
    optional,
    record,
    required,
    section,
    several,
    text,
    word,
)

OUT_OF_BAND_CHECKS = (
    "bmc_power_supplies",
    "bmc_fans",
    "bmc_temperatures",
    "bmc_memory",
    "bmc_drives",
    "bmc_census",
    "bmc_faults",
    "bmc_events",
)
"""They run on the controller, and share the site's rules with the node's checks."""

_LONGEST_TIMEOUT = 86400
_ACTION = one_of(*(action.value for action in Action))
_VERDICT = one_of(*(verdict.value for verdict in Verdict if verdict is not Verdict.UNKNOWN))


@dataclass(frozen=True)
class Selector:
    """Which findings are meant. Code and component may hold the wildcards of a shell."""

    check: str | None = optional(text)
    code: str | None = optional(text)
    component: str | None = optional(text)

    def selects(self, finding: Finding) -> bool:
        pairs = ((finding.check, self.check), (finding.code, self.code), (finding.component, self.component))
        return all(pattern is None or matches(value, pattern) for value, pattern in pairs)


def matches(value: str, pattern: str) -> bool:
    return value.casefold() == pattern.casefold() or fnmatchcase(value.casefold(), pattern.casefold())


@dataclass(frozen=True)
class Override(Selector):
    verdict: str | None = optional(_VERDICT)
    action: str | None = optional(_ACTION)


@dataclass(frozen=True)
class Silence(Selector):
    until: str | None = optional(day)
    """The last day on which it holds, by the node's clock."""
    reason: str | None = optional(text)


@dataclass(frozen=True)
class Script:
    name: str = required(text)
    command: list[str] = required(list_of(word))
    action: str = optional(_ACTION, "ticket")
    """For exit status 2."""


@dataclass(frozen=True)
class Required:
    """What the site's jobs need on every node, whatever its model."""

    services: list[str] = several(text)
    packages: list[str] = several(text)
    """NAME, or NAME=VERSION with wildcards."""
    modules: list[str] = several(text)
    mounts: list[str] = several(text)
    accounts: list[str] = several(text)
    endpoints: list[str] = several(text)
    """HOST:PORT, which must accept a connection."""


@dataclass(frozen=True)
class Settings:
    profile: Profile = section(Profile)
    skip_checks: list[str] = several(text)
    timeout: float = optional(number, 60)
    require_docker: bool = optional(flag, False)
    container_image: str | None = optional(text)
    require: Required = section(Required)
    thresholds: dict[str, dict[str, float]] = by_name(mapping_of(number))
    overrides: list[Override] = several(record(Override))
    silences: list[Silence] = several(record(Silence))
    scripts: list[Script] = several(record(Script))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def threshold(self, check: str, name: str, default: float) -> float:
        return self.thresholds.get(check, {}).get(name, default)

    @property
    def digest(self) -> str:
        """Equal for equal settings. No check reads the limits of acceptance, so a new one outdates no verdict."""
        settings = self.to_dict()
        del settings["profile"]["acceptance"]
        canonical = json.dumps(settings, sort_keys=True, default=str)
        return f"{zlib.crc32(canonical.encode()):08x}"


def read_settings(data: Mapping[str, Any]) -> Settings:
    """Those for a node, which has no use for rules that name an out-of-band check."""
    settings = read_all_settings(data)
    return replace(
        settings,
        skip_checks=[name for name in settings.skip_checks if name not in OUT_OF_BAND_CHECKS],
        thresholds={name: values for name, values in settings.thresholds.items() if name not in OUT_OF_BAND_CHECKS},
        overrides=[rule for rule in settings.overrides if rule.check not in OUT_OF_BAND_CHECKS],
        silences=[rule for rule in settings.silences if rule.check not in OUT_OF_BAND_CHECKS],
    )


def read_all_settings(data: Mapping[str, Any]) -> Settings:
    """Check the shape. Whether the names in it exist is for `configuration.parse_settings` to say."""
    settings = record(Settings)(data, "")
    if not 0 < settings.timeout <= _LONGEST_TIMEOUT:
        raise FleetError(f"timeout must be more than 0 and at most {_LONGEST_TIMEOUT} seconds, not {settings.timeout}.")
    for index, override in enumerate(settings.overrides):
        if override.verdict is None and override.action is None:
            raise FleetError(f"overrides[{index}] needs a verdict or an action.")
    for index, silence in enumerate(settings.silences):
        if silence.until is None:
            raise FleetError(f"silences[{index}] needs `until`, its last day. What should last is an override.")
    for index, script in enumerate(settings.scripts):
        if not script.command:
            raise FleetError(f"scripts[{index}].command is empty.")
    return settings
