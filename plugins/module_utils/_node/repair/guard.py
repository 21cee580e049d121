"""Whether a fix may go ahead. Each asks here, in its own process, just before it acts."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.findings import Finding
from ..busy import why_busy
from ..slurm.this_node import why_not_ours_and_idle
from ..system import System, boot_id

CONTROLLER = "This is the machine that Ansible runs on. Reboot it yourself."
# With these, the driver hangs or lists processes that are gone. The open devices still show every job.
_CHECKS_OF_A_SICK_DRIVER = ("gpu_driver", "gpu_leftovers")


def reason_to_refuse(system: System, ordered_in_boot: str | None, faults: Sequence[Finding]) -> str | None:
    if ordered_in_boot is not None and boot_id(system) != ordered_in_boot:
        return "It has booted since this was ordered."
    is_driver_sick = any(fault.check in _CHECKS_OF_A_SICK_DRIVER for fault in faults)
    reason = why_busy(system, ask_driver=not is_driver_sick) or why_not_ours_and_idle(system)
    return None if reason is None else f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
