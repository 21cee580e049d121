"""The checks of the server around the GPUs, and of its software."""

from __future__ import annotations

from ..check import Check
from ..saved import SavedKind
from . import (
    bmc_log,
    bmc_sensors,
    containers,
    inventory,
    memory_errors,
    panics,
    power,
    processes,
    requirements,
    resources,
    saved,
    suspicions,
    tuning,
)

CHECKS: tuple[Check, ...] = (
    inventory.CPUS,
    inventory.MEMORY,
    memory_errors.MEMORY_ERRORS,
    bmc_log.LOG,
    bmc_sensors.SENSORS,
    power.SUPPLIES,
    inventory.VERSIONS,
    tuning.GOVERNOR,
    tuning.CLOCKSOURCE,
    tuning.CLOCK_SYNC,
    tuning.SWAP,
    resources.FREE_MEMORY,
    resources.FRAGMENTATION,
    resources.LOAD,
    resources.FILE_HANDLES,
    processes.STUCK_PROCESSES,
    processes.ZOMBIES,
    panics.PANICS,
    suspicions.SUSPICIONS,
    containers.DOCKER,
    containers.GPU_CONTAINERS,
    requirements.SERVICES,
    requirements.PACKAGES,
    requirements.MODULES,
    requirements.ACCOUNTS,
    requirements.ENDPOINTS,
)
SAVED_KINDS: tuple[SavedKind, ...] = saved.SAVED_KINDS
