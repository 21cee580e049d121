"""Every check, in the order of reports. Ansible ships only what is imported by name, so nothing is discovered."""

from __future__ import annotations

from .check import Check
from .checks import containers, disks, fabric, gpus, nvswitch

CHECKS: tuple[Check, ...] = (
    gpus.COUNT,
    gpus.DRIVER,
    nvswitch.FABRIC_MANAGER,
    fabric.PORTS,
    disks.SPACE,
    containers.DOCKER,
)
