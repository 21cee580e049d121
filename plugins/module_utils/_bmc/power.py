"""Switch a server off and on. No request is sent twice: after one, only the power state is read."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from .._core.errors import FleetError
from .._core.steps import Step
from .documents import dig
from .errors import RefusedError, UnansweredWriteError
from .firmware.tasks import is_flashing
from .server import RESET_ACTION, Server
from .visit import OWES_POWER_ON, Visit

END_OF_FLASH = "the BMC's firmware update to end"
_ALREADY_ON_OR_OFF = {"PSU501", "PSU502"}


@dataclass(frozen=True)
class Shutdown:
    timeout: float
    """How long the operating system gets."""
    force: bool
    """Whether the power is cut after that."""


def power_step(visit: Visit, state: str, shutdown: Shutdown) -> Step:
    current = visit.server.power_state
    goal = "off" if state == "off" else "on"
    started_as = visit.memo.setdefault("started_as", current)
    step: Step | None
    if visit.check_mode:
        step = Step(result={"power_state": current}, changed=current != state)
    elif state == "on":
        step = switch_on(visit)
    elif state == "off":
        step = switch_off(visit, shutdown)
    else:
        step = restart(visit, Shutdown(0, force=True) if state == "cycled" else shutdown)
    step = step or Step(result={"power_state": current})
    if step.changed:
        step.before, step.after = {"power_state": started_as}, {"power_state": goal if started_as == "off" else state}
    return step


def restart(visit: Visit, shutdown: Shutdown) -> Step | None:
    """Off, then on: a warm restart cannot be told from one that was ignored. None once it is on again."""
    if not visit.memo.get("was_off"):
        step = switch_off(visit, shutdown)
        if step:
            visit.memo[OWES_POWER_ON] = "resets" in visit.memo
            return step
        visit.memo["was_off"] = True
    return switch_on(visit)


def switch_on(visit: Visit) -> Step | None:
    """None once it is on."""
    state = visit.server.power_state
    if state == "on":
        return None
    if state == "powering_on" or _sent_at(visit, "On"):
        return replace(_waiting(visit, "power-on"), timeout_kind="power")
    if state != "off":
        return _unsettled(visit, state)
    if not visit.target.has_turn:
        return Step(waiting_for="a turn to power on", wants_turn=True)
    step = _reset(visit, "On", "power-on")
    visit.memo[OWES_POWER_ON] = False
    return step


def switch_off(visit: Visit, shutdown: Shutdown) -> Step | None:
    """None once it is off."""
    state = visit.server.power_state
    if state == "off":
        return None
    if _sent_at(visit, "ForceOff"):
        return _waiting(visit, "power-off")

    asked_at = _sent_at(visit, "GracefulShutdown")
    if not asked_at and not (shutdown.force and shutdown.timeout <= 0):
        if state in ("powering_on", "powering_off"):
            return _unsettled(visit, state)
        return _reset(visit, "GracefulShutdown", "shutdown")
    if asked_at and time.time() - asked_at < shutdown.timeout:
        return _waiting(visit, "shutdown")
    if not shutdown.force:
        raise FleetError(
            f"The server did not shut down within {shutdown.timeout:g} s of being asked, and may still do so. "
            "Raise shutdown_timeout, or set force to cut its power."
        )
    return _reset(visit, "ForceOff", "power-off")


def _sent_at(visit: Visit, reset_type: str) -> float | None:
    moment: float | None = dig(visit.memo, "resets", reset_type)
    return moment


def _waiting(visit: Visit, what: str) -> Step:
    return Step(waiting_for=f"{what} (the BMC left the request unanswered)" if visit.memo.get("unanswered") else what)


def _unsettled(visit: Visit, state: str) -> Step:
    return _waiting(visit, f"the power state to settle (it is {state})")


def _reset(visit: Visit, reset_type: str, what: str) -> Step:
    uri = _reset_uri(visit.server, reset_type)
    if reset_type != "On" and is_flashing(visit.server):
        return Step(waiting_for=END_OF_FLASH)
    visit.memo["unanswered"] = False
    try:
        visit.server.client.post(uri, {"ResetType": reset_type})
    except UnansweredWriteError:
        visit.memo["unanswered"] = True
    except RefusedError as error:
        if not error.message_ids & _ALREADY_ON_OR_OFF:
            raise
    visit.memo["resets"] = {**visit.memo.get("resets", {}), reset_type: time.time()}
    return Step(changed=True, waiting_for=what)


def _reset_uri(server: Server, reset_type: str) -> str:
    action = dig(server.system, "Actions", RESET_ACTION)
    if not dig(action, "target"):
        raise FleetError("This BMC offers no power control over Redfish. Check its firmware and its licence.")
    offered = server.allowed_values(action, "ResetType")
    if offered and reset_type not in offered:
        hint = " Set force, with a shutdown_timeout of 0, to cut the power." if reset_type == "GracefulShutdown" else ""
        raise FleetError(f"This BMC does not offer {reset_type}, only {', '.join(offered)}.{hint}")
    return str(action["target"])
