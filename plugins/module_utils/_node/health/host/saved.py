"""The saved output that the host checks can judge."""

from __future__ import annotations

from ...._core.saved_text import SavedText
from ..saved import Readings, SavedKind
from . import bmc_log, bmc_sensors, power
from .parsers.sdr import has_sensors, parse_sensors
from .parsers.sel import SEL_ROW
from .sources import event_log, sensors


def _event_log(saved: SavedText) -> Readings | None:
    return {event_log.event_log: event_log.saved_event_log(saved.whole())} if SEL_ROW.search(saved.head) else None


def _sensors(saved: SavedText) -> Readings | None:
    return {sensors.sensors: parse_sensors(saved.whole())} if has_sensors(saved.head) else None


SAVED_KINDS = (
    SavedKind("ipmitool sel", _event_log, (bmc_log.LOG,)),
    SavedKind("ipmitool sdr or sensor", _sensors, (bmc_sensors.SENSORS, power.SUPPLIES)),
)
