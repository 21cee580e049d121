"""Never start a second copy of a tool while an earlier one hangs.

A process that is stuck in a driver or on a dead mount ignores SIGKILL, and a pass every minute would add one more each
time. So each tool inherits a lock on a file named after its deadline. A file that is still locked after that has a
stuck process behind it, even if the pass that started it was itself killed.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..._core import commands
from ..._core.commands import CommandTimeoutError, Completed
from ..locks import is_locked
from ..system import System

# Several times a full page of the kernel log. A tool that prints for ever must not take the memory of a job.
MOST_BYTES = 128 * 2**20


class GuardedSystem(System):
    def run(self, argv: Sequence[str], timeout: float = 60, env: Mapping[str, str] | None = None) -> Completed:
        prefix = hashlib.sha256("\0".join(argv).encode(errors="replace")).hexdigest()[:16]
        try:
            directory = self._directory()
            is_stuck = any(map(_is_stuck, directory.glob(f"{prefix}.*")))
            deadline = time.clock_gettime(time.CLOCK_MONOTONIC) + timeout
            descriptor, name = tempfile.mkstemp(dir=directory, prefix=f"{prefix}.{deadline:.3f}-")
        except OSError:
            # A node that has nowhere to write needs its checks most of all.
            return commands.run(argv, timeout, env, most_bytes=MOST_BYTES)

        is_left_behind = False
        try:
            if is_stuck:
                raise CommandTimeoutError(f"{argv[0]} has hung since an earlier pass, and cannot be killed.")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            is_left_behind = True
            answer = commands.run(argv, timeout, env, pass_fds=[descriptor], most_bytes=MOST_BYTES)
            is_left_behind = False
            return answer
        finally:
            os.close(descriptor)
            # Whatever still holds the lock of a tool that has answered is its daemon, and not stuck.
            if not is_left_behind or not is_locked(Path(name)):
                Path(name).unlink(missing_ok=True)

    def _directory(self) -> Path:
        for parent in ("/run", "/run/lock", "/tmp"):
            directory = self.path(f"{parent}/gpufleet-tools-{os.geteuid()}")
            with contextlib.suppress(OSError):
                directory.mkdir(mode=0o700, exist_ok=True)
                if directory.lstat().st_uid == os.geteuid():
                    return directory
        raise PermissionError


def _is_stuck(path: Path) -> bool:
    deadline = float(path.name.partition(".")[2].partition("-")[0])
    if time.clock_gettime(time.CLOCK_MONOTONIC) <= deadline:
        return False
    if is_locked(path):
        return True
    path.unlink(missing_ok=True)
    return False
