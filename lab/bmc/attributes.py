"""The BIOS attributes, their factory values and the registry that describes them."""

from collections.abc import Mapping
from typing import Any

from .https import Json
from .messages import RefusedError

_ENABLED = ["Enabled", "Disabled"]
_DISABLED = ["Disabled", "Enabled"]

# The first choice is the factory's.
_CHOICES = {
    "AcPwrRcvry": ["Last", "On", "Off"],
    "BootMode": ["Uefi", "Bios"],
    "ErrPrompt": _ENABLED,
    "HttpDev1EnDis": _DISABLED,
    "LogicalProc": _ENABLED,
    "MmioAbove4Gb": _ENABLED,
    "NodeInterleave": _DISABLED,
    "NumLock": ["On", "Off"],
    "ProcC1E": _ENABLED,
    "ProcCStates": _ENABLED,
    "ProcPwrPerf": ["SysDbpm", "MaxPerf", "OsDbpm"],
    "ProcTurboMode": _ENABLED,
    "ProcVirtualization": _ENABLED,
    "ProcX2Apic": _ENABLED,
    "PxeDev1EnDis": _ENABLED,
    "PxeDev1Interface": ["NIC.Embedded.1-1-1", "NIC.Embedded.2-1-1"],
    "PxeDev2EnDis": _DISABLED,
    "PxeDev2Interface": ["NIC.Embedded.1-1-1", "NIC.Embedded.2-1-1"],
    "SecureBoot": _DISABLED,
    "SriovGlobalEnable": _DISABLED,
    "SubNumaCluster": ["Disabled", "2-Way"],
    "SysProfile": ["PerfPerWattOptimizedDapc", "PerfPerWattOptimizedOs", "PerfOptimized", "Custom"],
}
_OTHERS: dict[str, tuple[Any, Json]] = {
    "AcPwrRcvryUserDelay": (120, {"Type": "Integer", "LowerBound": 120, "UpperBound": 600}),
    "AssetTag": ("", {"Type": "String", "MinLength": 0, "MaxLength": 63}),
    "SHA256SetupPassword": ("5e" * 32, {"Type": "String", "MinLength": 0, "MaxLength": 64}),
    "SetupPassword": (None, {"Type": "Password", "MinLength": 0, "MaxLength": 32, "WriteOnly": True}),
    "SystemModelName": ("PowerEdge XE9680", {"Type": "String", "MinLength": 0, "MaxLength": 40, "Immutable": True}),
}
# An attribute, and the values of another that make it read-only.
_READ_ONLY_WHEN = {
    **dict.fromkeys(["ProcC1E", "ProcCStates", "ProcPwrPerf"], ("SysProfile", _CHOICES["SysProfile"][:-1])),
    "PxeDev1Interface": ("PxeDev1EnDis", ["Disabled"]),
    "PxeDev2Interface": ("PxeDev2EnDis", ["Disabled"]),
}


def factory_settings() -> Json:
    chosen = {name: choices[0] for name, choices in _CHOICES.items()}
    return {**chosen, **{name: value for name, (value, _) in _OTHERS.items()}}


def registry_entries(settings: Mapping[str, Any], lockdown: bool) -> Json:
    attributes = [
        {
            "AttributeName": name,
            "CurrentValue": None,
            "Immutable": lockdown,
            "ReadOnly": lockdown or _is_read_only(name, settings),
            **_description(name),
        }
        for name in factory_settings()
    ]
    return {"Attributes": attributes, "Dependencies": [_dependency(name) for name in _READ_ONLY_WHEN]}


def check_change(name: str, value: Any, settings: Mapping[str, Any]) -> None:
    """`settings` are those that will hold once the change is applied."""
    if name not in _CHOICES and name not in _OTHERS:
        raise RefusedError("PropertyUnknown", name)
    if _is_read_only(name, settings):
        raise RefusedError("SYS410", name)
    entry = _description(name)
    if name in _CHOICES:
        accepted = value in _CHOICES[name]
    elif entry["Type"] == "Integer":
        accepted = type(value) is int and entry["LowerBound"] <= value <= entry["UpperBound"]
    else:
        accepted = isinstance(value, str) and len(value) <= entry["MaxLength"]
    if not accepted:
        raise RefusedError("SYS426", name, value)


def _description(name: str) -> Json:
    if name in _OTHERS:
        return _OTHERS[name][1]
    values = [{"ValueName": choice, "ValueDisplayName": choice} for choice in _CHOICES[name]]
    return {"Type": "Enumeration", "Value": values}


def _is_read_only(name: str, settings: Mapping[str, Any]) -> bool:
    if name in _READ_ONLY_WHEN:
        other, values = _READ_ONLY_WHEN[name]
        return settings[other] in values
    return bool(_description(name).get("Immutable"))


def _dependency(name: str) -> Json:
    other, values = _READ_ONLY_WHEN[name]
    condition = {"MapFromAttribute": other, "MapFromCondition": "EQU", "MapFromProperty": "CurrentValue"}
    mapping = {
        "MapFrom": [{**condition, "MapFromValue": value} for value in values],
        "MapToAttribute": name,
        "MapToProperty": "ReadOnly",
        "MapToValue": True,
    }
    return {"Type": "Map", "DependencyFor": name, "Dependency": mapping}
