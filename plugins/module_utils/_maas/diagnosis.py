"""Say why a machine is stuck, from what MAAS has on record."""

from __future__ import annotations

from contextlib import suppress

from .._core.errors import FleetError
from .api import MaasApi
from .machine import Machine, Status

_EVENT_COUNT = 5
_SCRIPT_KINDS = {
    Status.FAILED_COMMISSIONING: "commissioning",
    Status.FAILED_TESTING: "testing",
    Status.FAILED_DEPLOYMENT: "installation",
}


def diagnose(api: MaasApi, machine: Machine) -> str:
    message = f": {machine.status_message}" if machine.status_message else ""
    sentences = [f"MAAS has {machine.hostname} ({machine.system_id}) as {machine.status.label}{message}"]
    # The failure must be reported even if its details cannot be read.
    with suppress(FleetError):
        kind = _SCRIPT_KINDS.get(machine.status)
        scripts = api.failed_scripts(machine, kind) if kind else []
        if scripts:
            sentences.append(f"Failed scripts: {', '.join(scripts)}")
        events = api.last_events(machine, _EVENT_COUNT)
        if events:
            sentences.append(f"Last events: {'; '.join(event.rstrip('.') for event in events)}")
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences)
