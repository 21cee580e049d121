"""Locks on files. One is held for as long as any process has its descriptor, and no longer."""

from __future__ import annotations

import fcntl
from pathlib import Path

from .._core.deadline import comes_true


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def take_lock(descriptor: int, seconds: float) -> bool:
    """Allow it a moment at least, since `is_locked` holds the lock for one."""
    return comes_true(lambda: _has_taken(descriptor), seconds)


def _has_taken(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
