"""Carry out the piece of work that `node_repair` has sent."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..._core.errors import explain
from ..._node.system import System, boot_id
from . import fixes
from .errand import FAILED, UNKNOWN, Errand, Reply
from .evidence import save_evidence
from .retest import retest

# With the outcome that an error has. One in a retest or in the guard says nothing about the host.
_WORK: dict[str, tuple[Callable[[Errand], Reply], str]] = {
    "save_evidence": (save_evidence, FAILED),
    "restart_service": (fixes.restart_service, FAILED),
    "reset_gpu": (fixes.reset_gpu, FAILED),
    "reboot": (fixes.reboot, FAILED),
    "guard": (fixes.guard, UNKNOWN),
    "retest": (retest, UNKNOWN),
}


def answer_order(request: Mapping[str, Any], system: System) -> dict[str, Any]:
    errand, boot = Errand(system, request), boot_id(system)
    work, outcome_of_an_error = _WORK[request["work"]]
    try:
        reply = work(errand)
    except Exception as error:
        reply = Reply(outcome_of_an_error, explain(error))
    return {"document": {**reply.to_dict(), "boot_id": boot}, "kept": errand.kept}
