"""Leave a process behind that outlives the task. A lock that it inherits tells later whether it lives."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from .._core.deadline import comes_true
from .._core.errors import FleetError
from .system import System

_SECONDS_FOR_SYSTEMD = 10
_MANAGER = ("org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager")


def fork_off(system: System, name: str, work: Callable[[], None]) -> int:
    """Return the id of a process that does the work. It has our open files and our imports, but not our alarm."""
    if child := os.fork():
        return child
    try:
        os.setsid()
        os.chdir("/")
        # Ansible and SSH wait for as long as anything holds the task's output open.
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nothing, stream)
        _leave_the_login(system, f"gpufleet-{name}-{os.getpid()}.scope")
        work()
    finally:
        os._exit(0)


def _leave_the_login(system: System, scope: str) -> None:
    """With KillUserProcesses, logind ends all that a login has started. This is what `systemd-run --scope` asks for."""

    def cgroup() -> str:
        return system.read("/proc/self/cgroup") or ""

    if "/session-" not in cgroup():
        return
    unit = ["ssa(sv)a(sa(sv))", scope, "fail", "2", "PIDs", "au", "1", str(os.getpid())]
    forgotten = ["CollectMode", "s", "inactive-or-failed", "0"]
    with contextlib.suppress(FleetError):
        call = ["busctl", "call", *_MANAGER, "StartTransientUnit", *unit, *forgotten]
        system.run(call, _SECONDS_FOR_SYSTEMD).checked()
        comes_true(lambda: scope in cgroup(), _SECONDS_FOR_SYSTEMD)
