"""Reboot this host."""

from __future__ import annotations

from functools import partial

from .._core.errors import FleetError
from .change import Change, Diff
from .reboot_reasons import reboot_reasons
from .slurm.this_node import why_not_ours_and_idle
from .system import System

# The delay lets the module's answer get out before SSH goes down.
_REBOOT = ["systemd-run", "--on-active=1", "--timer-property=AccuracySec=100ms", "systemctl", "reboot"]


def plan_reboot(system: System, reason: str | None, require_drain: bool = False) -> Change | None:
    reasons = ", ".join([*reboot_reasons(system), *([reason] if reason else [])])
    if not reasons:
        return None

    diff = Diff("reboot", f"needed for {reasons}\n", "done\n")
    start = _reboot_if_drained if require_drain else start_reboot
    return Change(f"reboot for {reasons}", [diff], partial(start, system), disruptive=True)


def _reboot_if_drained(system: System) -> None:
    """An idle node that is in service may be given a job at any moment."""
    if why := why_not_ours_and_idle(system):
        raise FleetError(f"It was not rebooted: {why}.")
    start_reboot(system)


def start_reboot(system: System) -> None:
    system.run(_REBOOT).checked()
