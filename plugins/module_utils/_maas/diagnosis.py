"""Say why a machine is stuck, from what MAAS has on record."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any

from .._core.errors import FleetError
from .api import MaasApi
from .machine import Machine, Status

_EVENT_COUNT = 5
_EVENTS_OF_AN_ATTEMPT = 50
_FAILURE_EVENTS = ("Marking node failed", "Failed to power on node")
_POWER_FAILURES = ("Power on ", "Power off ", "Power cycle ")
SCRIPT_KINDS = {
    Status.FAILED_COMMISSIONING: "commissioning",
    Status.FAILED_TESTING: "testing",
    Status.FAILED_DEPLOYMENT: "installation",
}


def diagnose(api: MaasApi, machine: Machine) -> str:
    message = "" if machine.status_message in (None, "", machine.status.label) else f": {machine.status_message}"
    sentences = [f"MAAS has {machine.hostname} ({machine.system_id}) as {machine.status.label}{message}"]
    # The failure must be reported even if its details cannot be read.
    with suppress(FleetError):
        kind = SCRIPT_KINDS.get(machine.status)
        scripts = api.failed_scripts(machine, kind) if kind else []
        if scripts:
            sentences.append(f"Failed scripts: {', '.join(script['name'] for script in scripts)}")
        events = [_in_words(event) for event in reversed(api.events(machine, _EVENT_COUNT))]
        if events:
            sentences.append(f"Last events: {'; '.join(event.rstrip('.') for event in events)}")
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences)


def passing_failure(api: MaasApi, machine: Machine) -> str | None:
    """Why the last attempt failed, if another may well succeed.

    Not after a failure to power on: MAAS has retried that itself, and a wrong password would count towards a lockout.
    """
    events = api.events(machine, _EVENTS_OF_AN_ATTEMPT)
    attempt = takewhile(lambda event: event["type"] not in ("Commissioning", "Deploying"), events)
    reasons = [event["description"] for event in attempt if event["type"] in _FAILURE_EVENTS]
    if any(reason.startswith(_POWER_FAILURES) for reason in reasons):
        return None
    return ": ".join([machine.status.label, *reasons[:1]])


def _in_words(event: Mapping[str, Any]) -> str:
    return " - ".join(filter(None, [event["type"], event["description"]]))
