"""What a check of a BMC's readings is, and what it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils._bmc.health.readings import Part, Readings
from ...module_utils._core.errors import FleetError
from ...module_utils._node.health.check import UNREADABLE, Problem, Symptom, Threshold
from ...module_utils._node.health.settings import Settings
from .history import History

IS_OFF = "The server is powered off"
_MOST_NAMED = 4


@dataclass(frozen=True)
class BmcCheck:
    name: str
    title: str
    judge: Callable[[Case], Iterable[Problem]]
    """Yields what is wrong. If it then raises, that stands and the rest is `unknown`."""
    reads: str
    finds: tuple[Symptom, ...]
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    readings: Readings
    settings: Settings
    history: History
    """It has taken in these readings already."""
    now: float

    def threshold(self, check: str, name: str, threshold: Threshold) -> float:
        return self.settings.thresholds.get(check, {}).get(name, threshold.default)

    def require(self, section: str) -> None:
        if section in self.readings.unread:
            raise FleetError(self.readings.unread[section])

    def require_running(self) -> None:
        if self.readings.power_state == "off":
            raise FleetError(f"{IS_OFF}, so its BMC cannot tell.")
        if self.readings.power_state == "unknown":
            raise FleetError("The BMC does not say whether the server is on. Run again, or restart the BMC.")
        if not self.readings.is_running:
            raise FleetError("The server is starting or stopping, so its BMC cannot tell. Run again.")

    def parts(self, kind: str) -> list[Part]:
        self.require(kind)
        return self.readings.parts[kind]


def vouch_for(plural: str, count: int, silent: Sequence[str]) -> Iterator[Problem]:
    """End a check that has found all there is to find: neither an empty list nor a part without health may pass."""
    if not count:
        raise FleetError(f"The BMC lists no {plural}. If this model's never does, skip the check.")
    if silent:
        yield UNREADABLE.at(plural, f"the BMC gives no health for {listed(silent)}")


def named(name: str, serial: str | None) -> str:
    return f"{name} (serial {serial})" if serial else name


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
