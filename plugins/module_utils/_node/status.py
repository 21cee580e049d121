"""What a playbook must know about a host before it decides what to do with it."""

from __future__ import annotations

from typing import Any

from . import systemd
from .busy import why_busy
from .guard import judge
from .reboot_reasons import reboot_reasons
from .service_state import is_in_service, recorded_state
from .system import System, boot_id


def read_status(system: System, allow_disruption: bool) -> dict[str, Any]:
    busy = why_busy(system)
    in_service = is_in_service(system)
    return {
        "login": "installer" if _runs_from_the_network(system) else "ok",
        "in_service": in_service,
        "admitted": bool(recorded_state(system)),
        "busy": busy is not None,
        "hold_reason": judge(busy, in_service, allow_disruption),
        "boot_id": boot_id(system),
        "booted": systemd.has_finished_booting(system),
        "reboot_reasons": reboot_reasons(system),
    }


def _runs_from_the_network(system: System) -> bool:
    """MAAS commissions and installs from a system in memory, which accepts the same SSH keys."""
    return "root=squash:" in (system.read("/proc/cmdline") or "")
