"""Find a program's processes, those in containers too."""

from __future__ import annotations

from .system import System

LONGEST_PROCESS_NAME = 15
"""The kernel keeps no more of a name."""


def processes_of(system: System, program: str) -> list[int]:
    numbers = sorted(int(path.name) for path in system.path("/proc").glob("[0-9]*"))
    return [number for number in numbers if system.read(f"/proc/{number}/comm") == program[:LONGEST_PROCESS_NAME]]
