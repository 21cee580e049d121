"""What one BMC says about its server, in the same words for every vendor. It travels to the controller as JSON."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from datetime import datetime, timezone

from ..._core.identifiers import unless_placeholder
from ..documents import Json, dig, text

KINDS = ("gpus", "adapters", "dimms", "drives", "power_supplies")


@dataclass
class Part:
    name: str
    health: str | None = None
    """ok, warning or critical. None where the BMC does not say."""
    model: str | None = None
    serial: str | None = None
    size_bytes: int | None = None
    has_input: bool | None = None
    fabric_ports: int = 0
    """How many rails this adapter could serve."""
    is_boot_device: bool | None = None
    predicts_failure: bool = False
    life_left_percent: float | None = None


@dataclass
class Sensor:
    name: str
    health: str | None
    reading: float | None
    unit: str
    warning_limit: float | None = None
    critical_limit: float | None = None
    """Lower limits for a fan, and upper ones for a temperature."""


@dataclass
class Entry:
    """Of a log, or of the list of current faults."""

    id: str
    time: str | None
    severity: str | None
    message: str
    sensor_type: str | None = None
    sensor_number: int | None = None
    is_asserted: bool = True


@dataclass
class Log:
    entries: list[Entry] = field(default_factory=list)
    """Newest first."""
    has_older: bool = False
    is_full: bool = False


@dataclass
class Readings:
    serial: str | None
    model: str | None
    power_state: str
    boot_progress: str | None
    in_post: bool
    keeps_inventory: bool
    """Whether it lists the parts of the last start while the server is off."""
    health: str | None
    clock: float | None = None
    clock_offset: float | None = None
    """Against the host that runs the module."""
    is_open: bool = False
    parts: dict[str, list[Part]] = field(default_factory=dict)
    """By the KINDS, and `cpus` and `drive_controllers`."""
    sensors: dict[str, list[Sensor]] = field(default_factory=dict)
    """`fans` and `temperatures`."""
    ports: list[Json] = field(default_factory=list)
    faults: list[Entry] = field(default_factory=list)
    log: Log = field(default_factory=Log)
    unread: dict[str, str] = field(default_factory=dict)
    """Why, for each list of parts or sensors that is missing, and for `faults`, `log`, `ports` and `clock`."""

    @property
    def is_running(self) -> bool:
        return self.power_state == "on" and not self.in_post

    def to_json(self) -> str:
        return json.dumps(self, default=vars)

    @classmethod
    def from_json(cls, content: str) -> Readings:
        data = json.loads(content)
        data["parts"] = {kind: [Part(**part) for part in parts] for kind, parts in data["parts"].items()}
        data["sensors"] = {kind: [Sensor(**each) for each in sensors] for kind, sensors in data["sensors"].items()}
        data["faults"] = [Entry(**entry) for entry in data["faults"]]
        data["log"]["entries"] = [Entry(**entry) for entry in data["log"]["entries"]]
        return cls(**{**data, "log": Log(**data["log"])})


def part_of(document: Json, name: str | None) -> Part:
    model = unless_placeholder(text(document, "Model")) or unless_placeholder(text(document, "PartNumber"))
    return Part(name or "unnamed", health_of(document), model, unless_placeholder(text(document, "SerialNumber")))


def health_of(document: Json) -> str | None:
    """The worse of a resource's own health and that of its parts."""
    said = {(text(document, "Status", key) or "").lower() for key in ("Health", "HealthRollup")}
    return next((health for health in ("critical", "warning", "ok") if health in said), None)


def fitted(documents: object) -> list[Json]:
    """Without empty slots and bays."""
    listed = documents if isinstance(documents, list) else []
    return [each for each in listed if isinstance(each, dict) and text(each, "Status", "State") != "Absent"]


def number(document: object, *keys: str) -> float | None:
    value = dig(document, *keys)
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def parse_time(value: str | None) -> float | None:
    """A time without a zone is taken for UTC."""
    try:
        moment = datetime.fromisoformat(re.sub(r"\.\d+", "", value or "").replace("Z", "+00:00"))
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return None
