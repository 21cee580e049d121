"""Hardware profiles: what one server model should hold. BIOS settings and checks read the same one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .builtin_profiles import BUILTIN_PROFILES
from .errors import FleetError, did_you_mean


@dataclass(frozen=True)
class Gpus:
    count: int | None = None


@dataclass(frozen=True)
class Fabric:
    adapters: list[str] = field(default_factory=list)
    """The compute adapters in rail order, without those for storage or management."""
    rate_gbps: int | None = None


@dataclass(frozen=True)
class Profile:
    """A value that is left out is not checked."""

    gpus: Gpus = field(default_factory=Gpus)
    fabric: Fabric = field(default_factory=Fabric)
    bios: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


_SECTIONS: dict[str, dict[str, type]] = {
    "gpus": {"count": int},
    "fabric": {"adapters": list, "rate_gbps": int},
}
_TYPE_NAMES = {int: "a whole number", list: "a list"}


def parse_profile(data: Mapping[str, Any]) -> Profile:
    """Check a profile that is written out in full. A misspelt key must not pass for "not checked"."""
    _refuse_unknown_keys(data, [*_SECTIONS, "bios"], prefix="")
    for section, types in _SECTIONS.items():
        values = _section(data, section)
        _refuse_unknown_keys(values, list(types), prefix=f"{section}.")
        for key, value in values.items():
            if value is not None and (isinstance(value, bool) or not isinstance(value, types[key])):
                raise FleetError(f"{section}.{key} must be {_TYPE_NAMES[types[key]]}, not {value!r}.")
    return Profile(
        gpus=Gpus(**_without_nulls(_section(data, "gpus"))),
        fabric=Fabric(**_without_nulls(_section(data, "fabric"))),
        bios=_without_nulls(_section(data, "bios")),
    )


def resolve_profile(name: str | None, site_profiles: Mapping[str, Any] | None = None) -> Profile:
    """Find a profile among the site's and the built-in ones. No name gives the profile that expects nothing."""
    if not name:
        return Profile()
    data = _inherited(name, site_profiles or {}, seen=())
    try:
        return parse_profile(data)
    except FleetError as error:
        raise FleetError(f"In the profile {name}: {error}") from None


def _inherited(name: str, site_profiles: Mapping[str, Any], seen: tuple[str, ...]) -> dict[str, Any]:
    # A site's profile may extend the built-in one of the same name.
    if name not in site_profiles or name in seen:
        if name in BUILTIN_PROFILES:
            return dict(BUILTIN_PROFILES[name])
        if name in seen:
            raise FleetError(f"The profiles extend each other in a circle: {', '.join([*seen, name])}.")
        known = sorted({*BUILTIN_PROFILES, *site_profiles})
        raise FleetError(
            f"There is no profile {name}.{did_you_mean(name, known) or ' Known: ' + ', '.join(known) + '.'}"
        )

    if not isinstance(site_profiles[name], Mapping):
        raise FleetError(f"The profile {name} in gpufleet_profiles must be a mapping.")
    own = dict(site_profiles[name])
    parent = own.pop("extends", None)
    merged = _inherited(str(parent), site_profiles, (*seen, name)) if parent else {}
    for section, values in own.items():
        merged[section] = {**merged.get(section, {}), **values} if isinstance(values, Mapping) else values
    return merged


def _section(data: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    values = data.get(name) or {}
    if not isinstance(values, Mapping):
        raise FleetError(f"{name} must be a mapping, not {values!r}.")
    return values


def _without_nulls(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _refuse_unknown_keys(values: Mapping[str, Any], known: list[str], prefix: str) -> None:
    for key in values:
        if key not in known:
            raise FleetError(f"{prefix}{key} is not a setting.{did_you_mean(str(key), known)}")
