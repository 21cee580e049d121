"""The fixes. Whatever is slow comes before the guard, and nothing that changes the host does."""

from __future__ import annotations

import signal

from ..._core.findings import Action
from ..._node.reboot import start_reboot
from ..._node.repair import services
from ..._node.repair.gpu_reset import reset_gpus
from ..._node.repair.guard import CONTROLLER, reason_to_refuse
from ..acknowledging import events_of
from .errand import DONE, FAILED, REFUSED, Errand, Reply


def guard(errand: Errand) -> Reply:
    """For a reboot or a power cycle."""
    if errand.is_on_the_controller:
        return Reply(REFUSED, CONTROLLER)
    return _refusal(errand) or Reply(DONE, "No job would be hurt.")


def reboot(errand: Errand) -> Reply:
    permission = guard(errand)
    if permission.outcome != DONE or errand.is_dry_run:
        return permission
    start_reboot(errand.system)
    return Reply(DONE, "It is rebooting.")


def restart_service(errand: Errand) -> Reply:
    units = services.units_for(errand.faults)
    if not units:
        return Reply(FAILED, "No service answers for this fault. site.yml puts the configuration right.")
    if refusal := _refusal(errand):
        return refusal
    if errand.is_dry_run:
        return Reply(DONE, f"Would restart {', '.join(units)}.")
    failures = services.command(errand.system, "restart", units)
    return Reply(FAILED, " ".join(failures)) if failures else Reply(DONE, f"Restarted {', '.join(units)}.")


def reset_gpu(errand: Errand) -> Reply:
    # Read before the reset, so that an Xid which comes during or after it is not retired with the others.
    health, memory = errand.check()
    answered = [event for event in events_of(health) if event.action is Action.RESET_GPU]
    if refusal := _refusal(errand):
        return refusal
    if errand.is_dry_run:
        return Reply(DONE, "Would reset all GPUs.")
    # If the controller goes away or its time runs out, the services must still be started. Each step has a deadline.
    earlier = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGHUP, signal.SIGALRM)}
    try:
        reset_gpus(errand.system)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    errand.acknowledge(health, memory, answered)
    codes = ", ".join(dict.fromkeys(event.code for event in answered))
    return Reply(DONE, f"Reset all GPUs, and acknowledged {codes}." if codes else "Reset all GPUs.")


def _refusal(errand: Errand) -> Reply | None:
    reason = reason_to_refuse(errand.system, errand.ordered_in_boot, errand.faults)
    return None if reason is None else Reply(REFUSED, reason)
