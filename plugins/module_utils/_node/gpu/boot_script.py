"""The script that brings power limits and clocks back at boot.

It is a script, not a unit, because changing a unit takes `systemctl daemon-reload`, which can take the GPUs away
from running containers.
"""

from __future__ import annotations

import re

from .wishes import Goal, Setting

PATH = "/etc/gpufleet/gpu-settings.sh"

_LOST_AT_REBOOT = (Setting.POWER_LIMIT, Setting.APPLICATION_CLOCKS)
_COMMAND = re.compile(r"^nvidia-smi -i ([0-9a-f:.]+) (-pl|-ac) ([0-9.,]+) \|\| status=1$", re.MULTILINE)
_HEADER = "#!/bin/sh\n# Written by gpufleet.cluster.gpu_settings, which overwrites edits.\nstatus=0\n"


def updated(script: str, goals: list[Goal], persist: bool) -> str:
    """Keep what earlier calls set on other GPUs or for other options. An empty result means no script."""
    values = {(address, flag): value for address, flag, value in _COMMAND.findall(script)}
    relevant = [goal for goal in goals if goal.setting in _LOST_AT_REBOOT]
    if not relevant:
        return script
    for goal in relevant:
        # The address outlasts both the index, which shifts when a GPU is missing, and the UUID of a replaced GPU.
        key = (goal.gpu.pci_address, goal.setting.value)
        if persist and not goal.is_default:
            values[key] = goal.wanted
        else:
            values.pop(key, None)
    commands = [f"nvidia-smi -i {gpu} {flag} {value} || status=1\n" for (gpu, flag), value in sorted(values.items())]
    return "".join([_HEADER, *commands, "exit $status\n"]) if commands else ""
