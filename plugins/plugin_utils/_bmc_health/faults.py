"""What the BMC holds to be wrong now, and what it has logged since it was first asked."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.findings import Action, Verdict
from ...module_utils._node.health.check import UNREADABLE, Problem, Symptom, Threshold
from ...module_utils._node.health.host.bmc_events import PROCESSOR
from . import event_kinds as kinds
from .check import BmcCheck, Case, named
from .history import Event

UNEXPLAINED = Symptom(
    "unexplained", Verdict.DEGRADED, Action.WATCH, "The server's health is not OK, and no other finding says why"
)
PAST = Symptom("past error", Verdict.HEALTHY, Action.WATCH, "An event has been deasserted again")
FULL = Symptom("full", Verdict.DEGRADED, Action.FIX_CONFIG, "The log is full, and does not wrap around")
CLEARED = Symptom("log cleared", Verdict.HEALTHY, Action.NONE, "The log was cleared, or has wrapped around entirely")
HOURS = Threshold(24, "for which an event counts, unless it is `faulty`")

_ACKNOWLEDGE = "After the repair, run health.yml for this host with -e health_bmc_acknowledge=true"


def _faults(case: Case) -> Iterator[Problem]:
    readings = case.readings
    for kind, symptom in (("gpus", kinds.GPU), ("cpus", PROCESSOR), ("adapters", kinds.OTHER)):
        for part in readings.parts.get(kind, []):
            if part.health in ("critical", "warning"):
                message = f"the health of {named(part.name, part.serial)} is {part.health}"
                yield (symptom if part.health == "critical" else kinds.OTHER).at(part.name, message)
    for fault in readings.faults:
        if found := kinds.symptom_of(fault):
            yield found.at(fault.sensor_type or "server", fault.message, [f"Since {fault.time}"] if fault.time else [])
    if readings.is_open:
        yield kinds.INTRUSION.at("chassis", "the intrusion sensor has tripped")
    if readings.health in ("critical", "warning"):
        yield UNEXPLAINED.at("server", f"the BMC says that the server's health is {readings.health}: see its web page")
    for section in ("faults", "gpus"):
        case.require(section)
    if readings.health is None:
        case.require_running()
        yield UNREADABLE.at("server", "the BMC gives no health for the server")


def _events(case: Case) -> Iterator[Problem]:
    history = case.history
    yield from map(problem_of, reversed(history.events))
    if history.cleared_at is not None:
        yield CLEARED.at("log", "the log has been cleared or overwritten, so entries may have gone unseen")
    if history.overrun_at is not None:
        yield UNREADABLE.at("log", "the log has had more new entries than can be read: see the BMC's web page")
    if case.readings.log.is_full:
        yield FULL.at("log", "the log is full, so new errors go unrecorded: save it and clear it")
    case.require("log")
    history.require_whole()


def problem_of(event: Event) -> Problem:
    entry = event.entry
    symptom = PAST if event.is_over else kinds.symptom_of(entry) or kinds.OTHER
    evidence = [f"Entry {entry.id}, logged at {entry.time} by the BMC's clock"]
    if event.count > 1:
        evidence.append(f"Logged {event.count} times")
    if symptom.verdict is Verdict.FAULTY:
        evidence.append(_ACKNOWLEDGE)
    return symptom.at(entry.sensor_type or "server", entry.message, evidence)


FAULTS = BmcCheck(
    "bmc_faults",
    "Current faults",
    _faults,
    reads="Dell's `FaultList`, Lenovo's `ActiveLog`, and the status of the server, its chassis and its processors",
    finds=(*kinds.SYMPTOMS, UNEXPLAINED),
)
EVENTS = BmcCheck(
    "bmc_events",
    "New log entries",
    _events,
    reads="The newest entries of the hardware log. A `faulty` event counts until it is acknowledged",
    finds=(*kinds.SYMPTOMS, PAST, FULL, CLEARED),
    thresholds={"hours": HOURS},
)
