"""Choose the cheapest fix that is left, or say why it is a person's turn."""

from __future__ import annotations

from ....module_utils._core.findings import Action, strongest_action
from ....module_utils._core.wording import counted
from ..._ledger.records import FIXES, Work
from ..._report.text import duration
from . import attempts, rules
from .server import Server

_ASKED = {Action(fix.value): fix for fix in FIXES}


def why_not_to_fix(server: Server) -> str | None:
    """The reasons that hold whatever the host shows now."""
    settings = server.settings
    if server.case.incident:
        return "It is part of an incident, whose cause is not likely to be in this host."
    if server.failed_findings:
        return "It has failed acceptance, for which no automatic fix is tried."
    if strongest_action(server.standing) is Action.TICKET:
        return "No automatic fix helps with this fault."
    if server.case.ticket:
        return "It has a ticket, and somebody may be working on it."
    if server.standing and not attempts.made(server.case, FIXES) and rules.is_repeat_offender(server):
        return f"It has been taken out {settings.repeat_limit} times or more in {duration(settings.repeat_window)}."
    return None


def next_fix(server: Server) -> Work | str:
    """Or else why there is none."""
    settings, first = server.settings, _ASKED.get(strongest_action(server.standing))
    rungs = FIXES[FIXES.index(first) :] if first else ()
    fix = next((fix for fix in rungs if _is_possible(server, fix) and not rules.is_rung_used(server.case, fix)), None)
    if fix is None:
        has_tried = attempts.made(server.case, FIXES)
        return "Every fix that is allowed has been tried." if has_tried else "No fix that is allowed helps with it."
    if fix in attempts.BOOTS and rules.has_rebooted_too_often(server):
        return f"It has had {counted(settings.reboot_limit, 'reboot')} in {duration(settings.reboot_window)} already."
    return fix


def _is_possible(server: Server, fix: Work) -> bool:
    if fix not in server.settings.fixes:
        return False
    if fix is Work.POWER_CYCLE:
        return server.sighting.has_bmc
    if fix is Work.RESET_GPU:
        return any(fault.action is Action.RESET_GPU or fault.check.startswith("gpu_") for fault in server.standing)
    return True
