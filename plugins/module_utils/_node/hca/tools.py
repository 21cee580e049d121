"""What flint and mlxconfig have in common."""

from __future__ import annotations

import re

from ..._core.commands import Completed
from ..._core.errors import FleetError
from .. import platform
from ..system import System


def find_tool(system: System, *names: str) -> str:
    """NVIDIA's MFT and the distributions' mstflint are the same programs under two names."""
    if platform.is_locked_down(system):
        raise FleetError(f"The kernel is locked down, so {names[0]} cannot reach the adapters. Turn Secure Boot off.")
    for name in names:
        if system.has_program(name):
            return name
    raise FleetError(f"Neither {' nor '.join(names)} is installed. Install the package mstflint, or NVIDIA's MFT.")


def complaint_of(answer: Completed) -> str:
    """Their errors are marked, and stand among progress lines and tables. It has no full stop."""
    errors = re.findall(r"-E- *(.*)", f"{answer.stdout}\n{answer.stderr}")
    return (" ".join(errors) or answer.complaint or f"it exited with {answer.status}").strip().rstrip(".")
