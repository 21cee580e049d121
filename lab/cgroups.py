"""The lab's control groups. Whatever the lab starts is inside them, so they say what is left to stop."""

import contextlib
import hashlib
import os
import re
import select
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from lab import paths
from lab.errors import LabError

_KILL_TIMEOUT = 60
_REAP_TIMEOUT = 5


def hierarchy() -> Path | None:
    """Where cgroup v2 is mounted, in the unified layout or the hybrid one."""
    candidates = (Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup/unified"))
    return next((root for root in candidates if (root / "cgroup.controllers").exists()), None)


@dataclass(frozen=True)
class Cgroup:
    path: Path

    def child(self, name: str) -> "Cgroup":
        return Cgroup(self.path / name)

    def create(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)

    def join(self) -> None:
        (self.path / "cgroup.procs").write_text("0")

    def processes(self) -> list[int]:
        found: list[int] = []
        for directory, _, _ in os.walk(self.path):
            with contextlib.suppress(OSError):
                found += map(int, Path(directory, "cgroup.procs").read_text().split())
        return found

    def destroy(self) -> None:
        """Kill every process in it, wait until they are gone, and remove it."""
        deadline = time.monotonic() + _KILL_TIMEOUT
        _end_namespaces(self.processes(), deadline)
        while self.path.exists():
            if time.monotonic() > deadline:
                raise LabError(f"Processes in {self.path} do not end: {self.processes()}. Try again.")
            _kill(self.processes(), deadline)
            for directory, _, _ in os.walk(self.path, topdown=False):
                with contextlib.suppress(OSError):
                    Path(directory).rmdir()
            time.sleep(0.01)


def _end_namespaces(processes: list[int], deadline: float) -> None:
    """Kill the first process of each PID namespace while its parent can still reap it: a zombie keeps the namespace."""
    firsts = list(filter(_is_first_of_namespace, processes))
    _kill(firsts, deadline)
    patience = time.monotonic() + _REAP_TIMEOUT
    while any(map(_is_first_of_namespace, firsts)) and time.monotonic() < patience:
        time.sleep(0.01)


def _is_first_of_namespace(process: int) -> bool:
    try:
        return re.search(r"^NSpid:.*\t1$", Path(f"/proc/{process}/status").read_text(), re.MULTILINE) is not None
    except OSError:
        return False


def _kill(processes: list[int], deadline: float) -> None:
    with contextlib.ExitStack() as stack:
        handles = []
        for process in processes:
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                handles.append(os.pidfd_open(process))
                stack.callback(os.close, handles[-1])
                signal.pidfd_send_signal(handles[-1], signal.SIGKILL)
        # The first process of a PID namespace ends only after all the others in it, in whichever cgroup they are.
        for handle in handles:
            select.select([handle], [], [], max(0, deadline - time.monotonic()))


def lab_cgroup() -> Cgroup:
    """Named after the run directory, so that labs in different directories leave each other alone."""
    name = f"gpufleet-lab-{hashlib.sha256(bytes(paths.RUN)).hexdigest()[:8]}"
    return Cgroup((hierarchy() or Path("/sys/fs/cgroup")) / name)
