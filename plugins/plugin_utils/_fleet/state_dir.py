"""The one directory on the controller for what must outlive a run."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...module_utils._core.errors import FleetError
from .awx import is_in_awx

DEFAULT_STATE_DIR = "~/.local/state/gpufleet"


def state_dir(task_vars: Mapping[str, Any], templar: Any) -> Path:
    """Where it is. Only `locked` creates it, so that check mode writes nothing."""
    configured = templar.template(task_vars.get("gpufleet_state_dir")) or DEFAULT_STATE_DIR
    path = Path(str(configured)).expanduser()
    # Otherwise every job would trust any BMC anew, and forget which servers have an OS.
    if is_in_awx(task_vars) and (str(configured).startswith("~") or not path.is_absolute() or not path.is_dir()):
        raise FleetError(
            f"What this job keeps in {configured} would end with it. Set gpufleet_state_dir to a directory that "
            "exists, on a volume that every job mounts."
        )
    return path


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Hold this from reading a file to writing it back: another run may be doing the same."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(directory, os.O_RDONLY)
    except OSError as error:
        raise FleetError(f"{directory} cannot be used: {error.strerror}. Set gpufleet_state_dir.") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
