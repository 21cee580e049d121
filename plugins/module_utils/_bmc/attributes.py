"""Judge wanted BIOS settings against the current ones and the BMC's attribute registry."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._core.errors import FleetError, did_you_mean
from .documents import Json, dig

# Supermicro ends each name in a number that changes with the firmware.
_SUFFIX = re.compile(r"[_#][0-9A-F]{4}$")
_SECRET = re.compile(r"password(?!status|check)|passphrase|secret|keyhash|privatekey|authentication_?key", re.I)
# YAML reads an unquoted On, Off, Yes or No as a boolean.
_BOOLEAN_WORDS = {
    True: {"on", "yes", "true", "enable", "enabled"},
    False: {"off", "no", "false", "disable", "disabled"},
}


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name))


def without_secrets(attributes: Mapping[str, Any]) -> Json:
    return {name: None if is_secret(name) else value for name, value in attributes.items()}


def same(wanted: Any, actual: Any) -> bool:
    if isinstance(wanted, bool):
        return str(actual).lower() in _BOOLEAN_WORDS[wanted]
    if isinstance(actual, bool):
        return same(actual, wanted)
    return str(wanted) == str(actual)


def all_in_effect(wanted: Mapping[str, Any], current: Json) -> Json | None:
    """The wanted settings as the BMC spells them, if none differs. This needs no registry."""
    try:
        named = {_bmc_name(name, current): value for name, value in wanted.items()}
    except FleetError:
        return None
    if all(same(value, current[name]) for name, value in named.items()):
        return {name: current[name] for name in named}
    return None


def validated(wanted: Mapping[str, Any], current: Json, registry: Json, to_write: bool) -> Json:
    """The wanted settings as the BMC spells them. The error lists every problem."""
    entries = {entry.get("AttributeName"): entry for entry in registry.get("Attributes") or []}
    settings, problems = {}, []
    for name, value in wanted.items():
        try:
            known = _bmc_name(name, current)
            settings[known] = _bmc_value(known, value, current[known], entries.get(known, {}))
        except FleetError as error:
            problems.append(str(error))

    changing = {name for name, value in settings.items() if value != current[name]}
    locked = sorted(
        name for name in changing if dig(entries, name, "ReadOnly") and not _governors(name, registry) & changing
    )
    if locked and to_write:
        problems += [_read_only(name, _governors(name, registry)) for name in locked]
        problems.append("On a Dell, check also that System Lockdown is off.")
    if problems:
        raise FleetError(f"No BIOS setting was changed. {' '.join(problems)}")
    return settings


def _bmc_name(name: str, current: Json) -> str:
    if is_secret(name):
        raise FleetError(f"{name} is a secret, which cannot be read back. Set it by other means.")
    if name in current:
        return name
    matches = [known for known in current if _SUFFIX.sub("", known) in (name, _SUFFIX.sub("", name))]
    if len(matches) > 1:
        raise FleetError(f"{name} could be any of {', '.join(matches)}. Give the name in full.")
    if not matches:
        raise FleetError(f"This BIOS has no attribute {name}.{did_you_mean(name, current)}")
    return matches[0]


def _bmc_value(name: str, value: Any, current: Any, entry: Json) -> Any:
    if same(value, current):
        return current
    if isinstance(value, (list, dict)):
        raise FleetError(f"{name} takes a single value, not {value}.")
    kind = entry.get("Type")
    if kind == "Enumeration":
        return _choice(name, value, _choices(entry, current))
    if kind == "Boolean":
        return _choice(name, value, [True, False])
    if kind == "Integer":
        return _integer(name, value, entry)
    if isinstance(value, bool) and not isinstance(current, bool):
        raise FleetError(f"YAML read the value of {name} as a boolean. Put it in quotes.")
    return _string(name, str(value), entry) if kind == "String" else value


def _choices(entry: Json, current: Any) -> list[Any]:
    names = [option.get("ValueName") for option in entry.get("Value") or []]
    labels = [option.get("ValueDisplayName") for option in entry.get("Value") or []]
    # Supermicro goes by the display names.
    return labels if current in labels and current not in names else names


def _choice(name: str, value: Any, choices: list[Any]) -> Any:
    for choice in choices:
        if same(value, choice):
            return choice
    words = [str(choice) for choice in choices]
    raise FleetError(f"{name} cannot be {value}, only {', '.join(words)}.{did_you_mean(str(value), words)}")


def _integer(name: str, value: Any, entry: Json) -> int:
    if not re.fullmatch(r"-?\d+", str(value)):
        raise FleetError(f"{name} must be a whole number, not {value}.")
    lowest, highest = entry.get("LowerBound"), entry.get("UpperBound")
    if (lowest is not None and int(value) < lowest) or (highest is not None and int(value) > highest):
        raise FleetError(f"{name} must be between {lowest} and {highest}, not {value}.")
    return int(value)


def _string(name: str, value: str, entry: Json) -> str:
    shortest, longest = entry.get("MinLength") or 0, entry.get("MaxLength") or len(value)
    if not shortest <= len(value) <= longest:
        raise FleetError(f"{name} must have {shortest} to {longest} characters, not {len(value)}.")
    return value


def _governors(name: str, registry: Json) -> set[str]:
    """The attributes whose values decide whether this one can be written."""
    rules = [dependency.get("Dependency") or {} for dependency in registry.get("Dependencies") or []]
    return {
        condition.get("MapFromAttribute")
        for rule in rules
        if rule.get("MapToAttribute") == name and rule.get("MapToProperty") == "ReadOnly"
        for condition in rule.get("MapFrom") or []
    }


def _read_only(name: str, governors: set[str]) -> str:
    return f"{name} is read-only" + (f" with the current {' and '.join(sorted(governors))}." if governors else ".")
