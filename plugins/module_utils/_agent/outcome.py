"""What a command hands back. Only `main` prints it, so a closed pipe cannot change the exit status."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

from .._core.findings import Verdict
from .._node.health.memory import Memory
from .._node.health.result import Health
from .._node.health.verdict import verdict_document
from .._node.system import System, boot_id

# As Nagios has them.
EXIT_STATUSES = {Verdict.HEALTHY: 0, Verdict.DEGRADED: 1, Verdict.FAULTY: 2, Verdict.UNKNOWN: 3}


@dataclass
class Outcome:
    status: int = 0
    lines: list[str] = field(default_factory=list)
    document: dict[str, Any] = field(default_factory=dict)
    """What --json prints in place of the lines."""


def this_moment(system: System) -> Memory:
    """The time and the boot, for a verdict that no pass stands behind."""
    return Memory(now=time.time(), boot_id=boot_id(system))


def document_of_now(system: System, health: Health) -> dict[str, Any]:
    return verdict_document(system, health, this_moment(system))
