"""Check this host, and put the outcome into the form in which it is printed, stored and gathered."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

from ..._core.errors import FleetError
from ..._core.findings import Action
from ..system import System
from .memory import Memory
from .result import Health
from .settings import Settings

VERDICT_FILE = "/run/gpufleet/verdict.json"
VERDICT_VERSION = 1
# A time service may step the clock back by a little.
_MOST_SECONDS_AHEAD = 60


def check_node(system: System, settings: Settings, memory: Memory) -> Health:
    # Loading the checks takes longer than all else that a reader of the published verdict does.
    from .engine import run_checks
    from .node import Probe
    from .registry import checks_for

    return run_checks(Probe(system, settings, memory), checks_for(settings))


def verdict_document(system: System, health: Health, memory: Memory) -> dict[str, Any]:
    return {
        "version": VERDICT_VERSION,
        "host": system.read("/proc/sys/kernel/hostname"),
        "boot_id": memory.boot_id,
        "checked_at": round(memory.now, 3),
        **health.to_dict(),
        "parts": dict(sorted(health.parts.items())),
    }


def parse_published(text: str | bytes) -> dict[str, Any]:
    """The document in VERDICT_FILE, if it is whole. Whether it still holds is for `why_stale` to say."""
    try:
        document = json.loads(text)
        if document["version"] != VERDICT_VERSION:
            raise FleetError(f"The published verdict is not in format {VERDICT_VERSION}. Upgrade gpufleet.cluster.")
        if _is_sound(document):
            return dict(document)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        pass
    raise FleetError("The published verdict is damaged.")


def why_stale(document: Mapping[str, Any], boot_id: str | None, now: float) -> str | None:
    """Why a published verdict no longer holds, or None. `boot_id` and `now` must be the node's own."""
    if document["boot_id"] != boot_id:
        return "The published verdict is from before the last reboot."
    if document["checked_at"] > now + _MOST_SECONDS_AHEAD:
        return "The published verdict is from the future: the clock was set back."
    if now >= document["expires_at"]:
        return "The published verdict has expired."
    return None


def _is_sound(document: Mapping[str, Any]) -> bool:
    health = Health.from_dict(document)
    texts = [document["summary"], document["host"] or "", document["boot_id"] or "", *health.titles]
    texts += [*health.not_applicable.values(), *health.could_not_run.values(), *health.facts, *health.facts.values()]
    texts += [*health.parts, *health.parts.values()]
    for finding in (*health.findings, *health.acknowledged, *(finding for finding, _ in health.silenced)):
        texts += [finding.check, finding.code, finding.component, finding.message, *finding.evidence]
    return (
        all(isinstance(text, str) for text in texts)
        and all(math.isfinite(document[moment]) for moment in ("checked_at", "expires_at"))
        and document["verdict"] == health.verdict.value
        and document["action"] in [action.value for action in Action]
    )
