"""Own the run directory. `down` deletes it, so the lab never takes over one that holds somebody's files."""

import fcntl
import os
import shutil

from lab import paths
from lab.errors import LabError

_MARKER = ".gpufleet-lab"
# The address of a Unix socket holds 107 bytes, and those of ssh and gpg are made below the directory.
_LONGEST_PATH = 70


def claim() -> int:
    """Return a lock that lasts while any process has this descriptor open."""
    if len(bytes(paths.RUN)) > _LONGEST_PATH:
        raise LabError(f"{paths.RUN} is too long for sockets. Keep GPUFLEET_LAB_DIR to {_LONGEST_PATH} characters.")
    paths.RUN.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_ours():
        raise LabError(f"{paths.RUN} holds files that are not the lab's. Point GPUFLEET_LAB_DIR at a new directory.")
    lock = os.open(paths.RUN, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise LabError(f"A lab is already running in {paths.RUN}. Stop it with `lab/ctl down`.") from None
    (paths.RUN / _MARKER).touch()
    return lock


def is_ours() -> bool:
    return paths.RUN.is_dir() and ((paths.RUN / _MARKER).exists() or not any(paths.RUN.iterdir()))


def empty() -> None:
    for entry in paths.RUN.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != _MARKER:
            entry.unlink()


def remove() -> None:
    if is_ours():
        # The marker goes last, so that a removal that was cut short can be finished.
        empty()
        (paths.RUN / _MARKER).unlink(missing_ok=True)
        paths.RUN.rmdir()
