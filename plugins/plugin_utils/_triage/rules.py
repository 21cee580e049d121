"""From the evidence on a server to what is wrong with it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ...module_utils._core.durations import DAY
from ...module_utils._core.findings import Action, Finding, Verdict
from ...module_utils._core.wording import counted
from .causes import Diagnosis
from .evidence import Evidence, Json
from .network import why_no_network_boot

_CAUSE_OF_KIND = {"unreachable": "bmc_unreachable", "password": "bmc_password", "serial": "wrong_server"}
_NO_INPUT, _NO_BOOT_DRIVE = "no power input", "boot drive missing"
_STAYED_OFF = re.compile(r"never transitioned from \w+ to on")
_BLAMES_THE_CLOCK = re.compile(r"not (yet valid|valid yet)|Expired timestamp", re.IGNORECASE)
_BLAMES_A_DRIVE = re.compile(r"no disk with serial|no storage", re.IGNORECASE)
_ERROR_LINE = re.compile(r"^E: |error|fail", re.IGNORECASE)


def diagnose(seen: Evidence, booted: Sequence[Evidence]) -> list[Diagnosis]:
    """The first is the cause, and the others are for the same visit. Empty if the server is not at fault."""
    before_the_boot = _bmc_access(seen) or _power(seen) or _post(seen) or _network(seen, booted)
    causes = [diagnosis for diagnosis in (before_the_boot, _blamed_clock(seen), _drive(seen)) if diagnosis]
    fallback = _script(seen) or _serious_fault(seen) or _suspect_clock(seen, booted) or _no_login(seen)
    if not causes and (fallback := fallback or _unexplained(seen)):
        causes.append(fallback)
    named = {diagnosis.cause for diagnosis in causes}
    return causes + [diagnosis for diagnosis in _other_defects(seen) if diagnosis.cause not in named]


def _bmc_access(seen: Evidence) -> Diagnosis | None:
    # A BMC that has answered since was only restarting.
    cause = None if seen.bmc else _CAUSE_OF_KIND.get(seen.kind or "")
    return Diagnosis(cause, seen.reason) if cause else None


def _power(seen: Evidence) -> Diagnosis | None:
    if dead := [finding for finding in seen.findings if finding.code == _NO_INPUT]:
        return Diagnosis("no_power", _in_words(dead))
    power = seen.bmc.get("power_state")
    if seen.power_error:
        stayed_off = _STAYED_OFF.search(seen.power_error) and power != "on"
        return Diagnosis("no_power" if stayed_off else "power_control", seen.power_error)
    if power != "off" or seen.machine.get("enlisted_as"):
        return None
    if seen.never_network_booted and seen.has_good_supplies:
        # Newer releases of MAAS try a BMC again and again until the deployment times out, and log no power error.
        return Diagnosis("power_control", f"MAAS has not started it, and its supplies are well.{_last_complaint(seen)}")
    if seen.never_network_booted or seen.kind in ("power", "no_ssh"):
        return Diagnosis("no_power", f"It was told to power on, and is off.{_last_complaint(seen)}")
    return None


def _post(seen: Evidence) -> Diagnosis | None:
    if not seen.bmc.get("in_post"):
        return None
    stage = f"Its self-test stands at {seen.bmc['boot_progress']}.{_last_complaint(seen)}"
    if seen.failed_in_maas and not seen.scripts:
        return Diagnosis("stuck_in_post", stage)
    if seen.kind == "timeout" and not seen.machine:
        # The reason says what was awaited, which may be a firmware update that is still running.
        return Diagnosis("stuck_in_post", f"{stage} {seen.reason}")
    return None


def _network(seen: Evidence, booted: Sequence[Evidence]) -> Diagnosis | None:
    return why_no_network_boot(seen, booted) if seen.never_network_booted else None


def _blamed_clock(seen: Evidence) -> Diagnosis | None:
    for script in seen.scripts:
        if _BLAMES_THE_CLOCK.search(script["output"]):
            return Diagnosis("wrong_clock", _quote(script, _BLAMES_THE_CLOCK))
    return None


def _suspect_clock(seen: Evidence, booted: Sequence[Evidence]) -> Diagnosis | None:
    clock = _clock_error(seen)
    if clock and seen.went_silent_after_booting and not any(map(_clock_error, booted)):
        return Diagnosis("wrong_clock", f"It booted from the network, then went silent. {clock}")
    return None


def _drive(seen: Evidence) -> Diagnosis | None:
    if missing := [finding for finding in seen.findings if finding.code == _NO_BOOT_DRIVE]:
        return Diagnosis("missing_drive", _in_words(missing))
    for script in seen.scripts:
        if _BLAMES_A_DRIVE.search(script["output"]):
            return Diagnosis("missing_drive", _quote(script, _BLAMES_A_DRIVE))
    return Diagnosis("missing_drive", seen.reason) if seen.kind == "root_disk" else None


def _script(seen: Evidence) -> Diagnosis | None:
    if not seen.scripts:
        return None
    cause = "failed_test" if seen.machine["status"] == "failed_testing" else "failed_script"
    return Diagnosis(cause, _quote(seen.scripts[0], _ERROR_LINE))


def _serious_fault(seen: Evidence) -> Diagnosis | None:
    faults = _faults(seen)
    is_serious = any(finding.verdict is Verdict.FAULTY for finding in faults)
    return Diagnosis("hardware_fault", _in_words(faults)) if is_serious else None


def _no_login(seen: Evidence) -> Diagnosis | None:
    return Diagnosis("no_ssh", seen.reason + _last_complaint(seen)) if seen.kind == "no_ssh" else None


def _unexplained(seen: Evidence) -> Diagnosis | None:
    return Diagnosis("unknown", seen.reason + _last_complaint(seen)) if seen.failed_in_maas else None


def _other_defects(seen: Evidence) -> Iterable[Diagnosis]:
    if missing := [finding for finding in seen.findings if _is_absence(finding) and finding.code != _NO_BOOT_DRIVE]:
        yield Diagnosis("missing_part", _in_words(missing))
    if faults := _faults(seen):
        yield Diagnosis("hardware_fault", _in_words(faults))
    if seen.failed_in_maas and (clock := _clock_error(seen)):
        yield Diagnosis("wrong_clock", clock)


def _faults(seen: Evidence) -> list[Finding]:
    return [
        finding
        for finding in seen.findings
        if (finding.action is Action.TICKET or finding.verdict is Verdict.FAULTY)
        and not (_is_absence(finding) or finding.code == _NO_INPUT)
    ]


def _is_absence(finding: Finding) -> bool:
    return finding.check == "bmc_census" and finding.code.endswith(" missing")


def _clock_error(seen: Evidence) -> str | None:
    offset = seen.bmc.get("clock_offset_seconds") or 0
    # Less may be a time zone, and stops no boot: cloud-init and MAAS's scripts allow for it when they sign a request.
    days = abs(offset) // DAY
    return f"The BMC's clock is {counted(days, 'day')} {'ahead' if offset > 0 else 'behind'}." if days else None


def _last_complaint(seen: Evidence) -> str:
    for entry in seen.bmc.get("recent_log", []):
        if entry["severity"] == "critical":
            return f" The BMC's last critical entry, of {entry['time']}: {entry['message']}"
    return ""


def _quote(script: Json, telling: re.Pattern[str]) -> str:
    lines = [line.strip() for line in script["output"].splitlines() if line.strip()]
    quoted = next((line for line in lines if telling.search(line)), lines[-1] if lines else "no output")
    return f"{script['name']} {script['status']}: {quoted}"


def _in_words(findings: Iterable[Finding]) -> str:
    text = "; ".join(finding.message.rstrip(".") for finding in findings)
    return f"{text[:1].upper()}{text[1:]}."
