"""Which findings are about the same thing, so that a fault seen in several ways reads as one problem."""

from __future__ import annotations

from ...module_utils._core.findings import Verdict

_ANY = "*"
_LOGS = ("bmc_log", "bmc_faults", "bmc_events")


def _logged(*codes: str) -> list[tuple[str, str]]:
    return [(check, code) for check in _LOGS for code in codes]


SUBJECTS = {
    "power": [
        ("power_supplies", _ANY),
        ("bmc_power_supplies", _ANY),
        ("bmc_census", "supply missing"),
        *_logged("power"),
    ],
    "fans": [("bmc_sensors", "fan"), ("bmc_fans", "fan"), *_logged("fan")],
    "slow fan or warm air": [("bmc_sensors", "warning"), ("bmc_fans", "warning"), ("bmc_temperatures", "warning")],
    "heat": [
        *((check, code) for check in ("bmc_sensors", "bmc_temperatures") for code in ("overheating", "critical")),
        *_logged("temperature"),
    ],
    "memory": [
        ("memory_errors", _ANY),
        ("bmc_memory", _ANY),
        *_logged("uncorrectable memory error", "memory warning"),
    ],
    "drives": [("drive_smart", _ANY), ("bmc_drives", _ANY), *_logged("drive fault")],
    "bus": _logged("fatal bus error"),
    "processors": _logged("processor error"),
    "chassis": _logged("chassis opened"),
    "log": _logged("full"),
    "boot": [("bmc_census", "boot drive missing"), *_logged("boot failure")],
    "number of GPUs": [("gpu_count", "missing"), ("bmc_census", "gpu missing")],
    "number of adapters": [("fabric_ports", "missing"), ("bmc_census", "adapter missing")],
    "number of DIMMs": [("memory_size", "missing"), ("bmc_census", "dimm missing")],
    "number of drives": [("nvme_count", "missing"), ("bmc_census", "drive missing")],
}
_SUBJECT_OF = {finding: subject for subject, findings in SUBJECTS.items() for finding in findings}
_RANKS = {Verdict.HEALTHY: 0, Verdict.DEGRADED: 1, Verdict.FAULTY: 2}


def subject_of(check: str, code: str) -> str | None:
    return _SUBJECT_OF.get((check, code)) or _SUBJECT_OF.get((check, _ANY))


def covers(verdict: Verdict, other: Verdict) -> bool:
    """Whether it is at least as bad. What is unknown covers nothing, and is covered by nothing."""
    return verdict in _RANKS and other in _RANKS and _RANKS[verdict] >= _RANKS[other]
