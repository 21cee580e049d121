"""What an entry of a log or of a list of faults means. It goes by the text, since a SEL's ids are raw bytes."""

from __future__ import annotations

import re

from ...module_utils._bmc.health.readings import Entry
from ...module_utils._core.findings import Action, Verdict
from ...module_utils._node.health.check import Symptom
from ...module_utils._node.health.host.bmc_events import BUS, DRIVE, MEMORY, POWER, PROCESSOR, WORN_MEMORY
from ...module_utils._node.health.host.bmc_sensors import WARNING

GPU = Symptom("gpu fault", Verdict.FAULTY, Action.TICKET, "A GPU's health is critical, or its board has overheated")
FAN = Symptom("fan", Verdict.DEGRADED, Action.TICKET, "A fan is too slow, or the fans have no reserve")
HEAT = Symptom("temperature", Verdict.DEGRADED, Action.TICKET, "A temperature is past its critical limit")
INTRUSION = Symptom("chassis opened", Verdict.DEGRADED, Action.WATCH, "The cover is open, or has been")
BOOT = Symptom("boot failure", Verdict.DEGRADED, Action.WATCH, "The BIOS has halted, or found nothing to boot")
OTHER = Symptom("other fault", Verdict.DEGRADED, Action.WATCH, "Anything else that the BMC complains of")

_FATAL = {
    MEMORY: r"multi-bit memory|uncorrectable (memory|ECC)|uncorrectable error detected for memory",
    BUS: r"bus (fatal|uncorrectable)|fatal (bus )?error was detected on a component|link training failure|PCI SERR",
    PROCESSOR: r"(?<!correctable )machine check error|uncorrectable machine check|\bIERR\b|\bCATERR\b|thermal trip",
    GPU: r"\(GPU\) (device|adapters) .*(critical|not operating)|GPU baseboard detected an over temperature",
}
# These also match the sensor's type. The first decides, so a supply's fan is about power.
_LESSER = {
    INTRUSION: r"chassis is open|intru|Physical (Chassis )?Security",
    BOOT: r"BIOS has halted|No bootable|POST fatal",
    WORN_MEMORY: r"\bcorrectable (memory|ECC)",
    POWER: r"power suppl|\bPSU\b|power unit",
    FAN: r"\bfan",
    HEAT: r"temperature",
    DRIVE: r"\bdrive\b|\bdisk\b",
}
SYMPTOMS = (*_FATAL, *_LESSER, WARNING, OTHER)


def symptom_of(entry: Entry) -> Symptom | None:
    """None for news that is not bad."""
    if entry.severity == "ok" or not entry.is_asserted:
        return None
    fatal = _FATAL if entry.severity != "warning" else {MEMORY: _FATAL[MEMORY]}
    for patterns, said in ((fatal, entry.message), (_LESSER, f"{entry.message} {entry.sensor_type or ''}")):
        for symptom, pattern in patterns.items():
            if re.search(pattern, said, re.IGNORECASE):
                return WARNING if symptom in (FAN, HEAT) and entry.severity == "warning" else symptom
    return OTHER


def is_fatal(entry: Entry) -> bool:
    return symptom_of(entry) in _FATAL


def is_worth_keeping(entry: Entry) -> bool:
    """Healthy servers log warnings about their links, their logins and their first power."""
    symptom = symptom_of(entry)
    return symptom is not None and (symptom is not OTHER or entry.severity == "critical")
