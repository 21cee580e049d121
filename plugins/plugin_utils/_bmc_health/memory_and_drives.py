"""The memory modules and drives that are there work."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._bmc.health.readings import Part
from ...module_utils._core.findings import Action, Verdict
from ...module_utils._node.health.check import Problem, Symptom, Threshold
from ...module_utils._node.health.host.bmc_events import WORN_MEMORY
from .check import BmcCheck, Case, named, vouch_for

DIMM_FAILED = Symptom("dimm failed", Verdict.FAULTY, Action.TICKET, "A module's health is critical")
DRIVE_FAILED = Symptom("drive failed", Verdict.FAULTY, Action.TICKET, "A drive's health is critical")
MIRROR_FAILED = Symptom("drive failed", Verdict.DEGRADED, Action.TICKET, "The same, where another boot drive is well")
DRIVE_FAILING = Symptom("drive failing", Verdict.DEGRADED, Action.TICKET, "A drive warns, or predicts its failure")
WORN = Symptom("drive worn", Verdict.DEGRADED, Action.WATCH, "Less than `life_left_percent` of its life is left")
CONTROLLER = Symptom(
    "storage fault", Verdict.DEGRADED, Action.TICKET, "A controller or its volume is not well, and no drive is why"
)

_LIFE_LEFT = Threshold(10, "of a drive's life, by its own estimate")


def _memory(case: Case) -> Iterator[Problem]:
    dimms = case.parts("dimms")
    for dimm in dimms:
        if dimm.health == "critical":
            yield DIMM_FAILED.at(dimm.name, f"{named(dimm.name, dimm.serial)} has failed")
        elif dimm.health == "warning":
            yield WORN_MEMORY.at(dimm.name, f"{named(dimm.name, dimm.serial)} warns of its health")
    case.require_running()
    yield from vouch_for("DIMMs", len(dimms), [dimm.name for dimm in dimms if dimm.health is None])


def _drives(case: Case) -> Iterator[Problem]:
    drives = case.parts("drives")
    problems = [problem for drive in drives for problem in _drive(case, drive, drives)]
    yield from problems
    for controller in [] if problems else case.parts("drive_controllers"):
        if controller.health in ("warning", "critical"):
            yield CONTROLLER.at(controller.name, f"the health of {controller.name} is {controller.health}")
    case.require_running()
    yield from vouch_for("drives", len(drives), [drive.name for drive in drives if drive.health is None])


def _drive(case: Case, drive: Part, drives: list[Part]) -> Iterator[Problem]:
    name, life_left = named(drive.name, drive.serial), drive.life_left_percent
    if drive.health == "critical":
        has_a_mirror = drive.is_boot_device and any(other.is_boot_device and other.health == "ok" for other in drives)
        yield (MIRROR_FAILED if has_a_mirror else DRIVE_FAILED).at(drive.name, f"{name} has failed")
    elif drive.predicts_failure:
        yield DRIVE_FAILING.at(drive.name, f"{name} predicts its own failure")
    elif drive.health == "warning":
        yield DRIVE_FAILING.at(drive.name, f"{name} warns of its health")
    elif life_left is not None and life_left < case.threshold(DRIVES.name, "life_left_percent", _LIFE_LEFT):
        yield WORN.at(drive.name, f"{name} has {life_left:g}% of its life left")


MEMORY = BmcCheck("bmc_memory", "Memory", _memory, "`Memory`", (DIMM_FAILED, WORN_MEMORY))
DRIVES = BmcCheck(
    "bmc_drives",
    "Drives",
    _drives,
    reads="`Storage`, or else `SimpleStorage`",
    finds=(DRIVE_FAILED, MIRROR_FAILED, DRIVE_FAILING, WORN, CONTROLLER),
    thresholds={"life_left_percent": _LIFE_LEFT},
)
