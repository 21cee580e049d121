"""The power supplies have input and work."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._bmc.health.readings import Part
from ...module_utils._core.findings import Action, Verdict
from ...module_utils._node.health.check import Problem, Symptom
from ...module_utils._node.health.host import power as in_band
from .check import IS_OFF, BmcCheck, Case, listed, named, vouch_for

NO_INPUT = Symptom("no power input", Verdict.FAULTY, Action.TICKET, "No supply works, and some have no input")
TOO_FEW = Symptom(
    in_band.TOO_FEW.code,
    Verdict.FAULTY,
    Action.TICKET,
    "No supply works, or more of `host.power_supplies` are lost than `spare` of `power_supplies` allows",
)
LOST = Symptom(in_band.LOST.code, Verdict.DEGRADED, Action.TICKET, "A supply has failed, or has no input")
WARNING = Symptom("supply warning", Verdict.DEGRADED, Action.TICKET, "A supply works, and warns")

_ALL = "power supplies"


def _power_supplies(case: Case) -> Iterator[Problem]:
    supplies = case.parts("power_supplies")
    lost = [supply for supply in supplies if supply.health == "critical" or supply.has_input is False]
    yield from _losses(case, supplies, lost)
    others = [supply for supply in supplies if supply not in lost]
    for supply in others:
        if supply.health == "warning":
            yield WARNING.at(supply.name, f"{named(supply.name, supply.serial)} warns of its health")
    silent = [supply.name for supply in others if supply.health is None]
    if silent:
        case.require_running()
    yield from vouch_for(_ALL, len(supplies), silent)


def _losses(case: Case, supplies: list[Part], lost: list[Part]) -> Iterator[Problem]:
    expected, working = case.settings.profile.host.power_supplies, len(supplies) - len(lost)
    spare = case.threshold(in_band.SUPPLIES.name, "spare", in_band.SUPPLIES.thresholds["spare"])
    evidence = [_loss(supply) for supply in lost]
    if lost and not working and any(supply.has_input is False for supply in lost):
        message = "no power supply has input: check the cords, the PDU's outlets and its breakers"
        yield NO_INPUT.at(_ALL, message, [IS_OFF] * (case.readings.power_state == "off") + evidence)
    elif supplies and (not working or (expected and expected - working > spare)):
        message = f"{working} of {expected or len(supplies)} supplies work"
        yield TOO_FEW.at(_ALL, f"{message}: {listed(evidence)}" if lost else message, evidence)
    else:
        yield from (LOST.at(supply.name, _loss(supply)) for supply in lost)


def _loss(supply: Part) -> str:
    return f"{named(supply.name, supply.serial)} has {'no input' if supply.has_input is False else 'failed'}"


SUPPLIES = BmcCheck(
    "bmc_power_supplies",
    "Power supplies",
    _power_supplies,
    reads="`Power`, or else `PowerSubsystem`. Where a supply has no status, that of its output's sensor",
    finds=(NO_INPUT, TOO_FEW, LOST, WARNING),
)
