"""What each drive says of its own health."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Action, Verdict
from ...._core.identifiers import unless_placeholder
from ..check import UNREADABLE, Check, Problem, Symptom, Threshold
from ..node import Node
from .parsers.smartctl import SmartReport
from .sources import drives

FAILING = Symptom("failing", Verdict.FAULTY, Action.TICKET, "The drive fails its own check, or has a critical warning")
NO_SPARE = Symptom("spare exhausted", Verdict.FAULTY, Action.TICKET, "Its spare blocks are below its own threshold")
WORN_OUT = Symptom("worn out", Verdict.FAULTY, Action.TICKET, "More than `faulty_wear_percent` is used")
WEARING = Symptom("wearing", Verdict.DEGRADED, Action.WATCH, "More than `degraded_wear_percent` is used")
HOT = Symptom("temperature", Verdict.DEGRADED, Action.TICKET, "It warns of its temperature")
MEDIA_ERRORS = Symptom(
    "media errors", Verdict.DEGRADED, Action.WATCH, "It has lost data. Acknowledged, this returns with the next error"
)

# The bits of NVMe's critical warning.
_SPARE, _TEMPERATURE, _RELIABILITY, _READ_ONLY, _BACKUP = (1 << bit for bit in range(5))
_FAILURES = {
    _RELIABILITY: "its reliability is degraded",
    _READ_ONLY: "it has become read-only",
    _BACKUP: "its protection against power loss has failed",
}
_RATED_LIFE_PERCENT = 100


def _smart(node: Node) -> Iterator[Problem]:
    reports = node.read(drives.smart_reports)
    for name, reason in reports.failures.items():
        yield UNREADABLE.at(name, f"the health of {name} cannot be read", [reason])
    for name, report in reports.results.items():
        if serial := unless_placeholder(report.serial):
            node.parts[f"drive {name}"] = serial
        evidence = [f"{report.model}, serial {report.serial}"]
        for symptom, text in (*_warnings(report), *_wear(report, node)):
            yield symptom.at(name, f"{name} {text}", evidence)
        # The drive counts for life, so errors from before the first pass are news too.
        errors, allowed = report.media_errors or 0, node.threshold("media_errors")
        if errors > allowed:
            message = f"{name} has had {errors} media errors, expected at most {allowed:g}"
            yield MEDIA_ERRORS.at(name, message, evidence, occurrence=f"{report.serial} {errors}")
        if report.damage:
            advice = ". Run this as root" if "Permission denied" in report.damage else ""
            yield UNREADABLE.at(name, f"the health of {name} cannot be read: {report.damage}{advice}")


def _warnings(report: SmartReport) -> Iterator[tuple[Symptom, str]]:
    warning = report.critical_warning or 0
    if report.is_failing and not warning:
        yield FAILING, "fails its own SMART check"

    # Some drives pass their own check without any spare left.
    spare, threshold = report.spare_percent, report.spare_threshold
    if spare is not None and threshold is not None and spare < threshold:
        yield NO_SPARE, f"has {spare}% of its spare blocks left, expected at least {threshold}%"
    elif warning & _SPARE:
        yield NO_SPARE, "warns that its spare blocks have run out"
    if warning & _TEMPERATURE:
        yield HOT, "warns that its temperature is out of range"

    # Many drives raise this bit merely for having reached their rated life, which the wear thresholds judge.
    is_only_old = (report.worn_percent or 0) >= _RATED_LIFE_PERCENT
    failures = warning & ~(_SPARE | _TEMPERATURE | (_RELIABILITY if is_only_old else 0))
    if failures:
        reasons = [text for bit, text in _FAILURES.items() if failures & bit]
        yield FAILING, f"has the critical warning {warning:#04x}: {', '.join(reasons) or 'expected none'}"


def _wear(report: SmartReport, node: Node) -> Iterator[tuple[Symptom, str]]:
    for symptom, name in ((WORN_OUT, "faulty_wear_percent"), (WEARING, "degraded_wear_percent")):
        limit = node.threshold(name)
        if report.worn_percent is not None and report.worn_percent > limit:
            yield symptom, f"has used {report.worn_percent}% of its rated writes, expected at most {limit:g}%"
            return


SMART = Check(
    "drive_smart",
    "Drive health",
    _smart,
    reads="`smartctl -j -i -H -A` on each physical NVMe, SATA and SAS drive, for SAS with `-l error`",
    finds=(FAILING, NO_SPARE, WORN_OUT, WEARING, HOT, MEDIA_ERRORS),
    thresholds={
        "degraded_wear_percent": Threshold(80, "of the writes for which the drive is rated"),
        "faulty_wear_percent": Threshold(100, "of the writes for which the drive is rated"),
        "media_errors": Threshold(0, "allowed in the drive's life"),
    },
)
