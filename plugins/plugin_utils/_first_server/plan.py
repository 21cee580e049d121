"""Decide what the first server needs.

Whether it may be wiped is `_bringup/plan.py`'s decision, as for every other server. There is no MAAS to ask yet, so
the record of our own attempt speaks in its place.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ...module_utils._core.errors import FleetError
from .._bringup import records
from .._bringup.plan import Need, Observation, decide
from .attempt import INSTALLING, PREPARING, STARTING, WRITTEN, Attempt, Workplace


@dataclass(frozen=True)
class Plan:
    summary: str
    install: bool = False
    wait_for_installer: bool = False
    finish: bool = False
    """Take the medium away, and record the new host key."""
    start: bool = False


_INSTALL = Plan("needs an OS: its root disk is to be wiped", True, wait_for_installer=True, finish=True, start=True)
_KEEP_WAITING = Plan("is being installed by an earlier run", wait_for_installer=True, finish=True, start=True)
_FINISH = Plan("was installed by an earlier run, and has yet to be reached", finish=True, start=True)
_START = Plan("has an OS and is not up", start=True)
_NOTHING = Plan("runs an OS, so it is left alone")


def plan_install(seen: Observation, attempt: Attempt, boot_device: str, start_over: bool) -> Plan:
    """`boot_device` is the override that the BMC shows."""
    if seen.login == "installer":
        seen = replace(seen, login="refused", login_reason="It runs MAAS's installer.")
    has_booted = _has_booted(attempt, seen.power, boot_device)
    if start_over and attempt.stage:
        maas_status = "failed_deployment"
    elif has_booted and seen.recorded_os == records.INSTALLING:
        return _FINISH if attempt.stage == WRITTEN or seen.login == "ok" else _KEEP_WAITING
    else:
        maas_status = "deployed" if has_booted else "new"

    try:
        need = decide(replace(seen, maas_status=maas_status)).need
    except FleetError as error:
        raise FleetError(_without_maas(str(error))) from None
    if need is Need.INSTALL:
        return _INSTALL
    if seen.login == "ok":
        return _FINISH if need is Need.WAIT and has_booted else _NOTHING
    return _START


def note_an_answer(seen: Observation, workplace: Workplace, attempt: Attempt) -> None:
    """An OS that is not ours has shown itself. Powering it off later must not make the server look empty."""
    if attempt.stage not in (None, PREPARING):
        return
    if seen.login == "ok":
        with records.editing_record(workplace.state_dir, workplace.name) as record:
            record.has_arrived()
    elif seen.login != "silent" and seen.power != "off":
        workplace.write_attempt(replace(attempt, has_answered=True))


def doubt_about(attempt: Attempt, others: Collection[str], known: Mapping[str, records.HostRecord]) -> str | None:
    """Why being powered off and unknown to us does not show that it is empty."""
    if attempt.has_answered:
        return "Something answered SSH at its address in an earlier run, and it may have an OS"
    if any(record.adopted for record in known.values()):
        return "Other servers here had an OS before the first run, and this one may have too"
    if any(name not in known for name in others):
        return "It is off, but no run has seen the other servers, and this may be a cluster that is in use"
    return None


def _has_booted(attempt: Attempt, power: str | None, boot_device: str) -> bool:
    if attempt.stage == STARTING:
        # The run was killed around the power-on. A boot uses the one-time override up.
        return power != "off" or boot_device == "None"
    return attempt.stage in (INSTALLING, WRITTEN)


def _without_maas(reason: str) -> str:
    return reason.replace(", but MAAS does not have it as deployed", "")
