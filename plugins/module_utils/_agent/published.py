"""The published verdict and its metrics, as files. Whoever writes them holds the lock."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._core.errors import FleetError
from .._core.files import write_atomically
from .._core.findings import Finding
from .._core.prometheus import TEXTFILE_DIRECTORY
from .._node.health.result import Health
from .._node.health.verdict import VERDICT_FILE, parse_published, why_stale
from .._node.locks import take_lock
from .._node.system import System, boot_id
from .metrics import metrics_text
from .terminal import warn

METRICS_FILE = f"{TEXTFILE_DIRECTORY}/gpufleet.prom"
LOCK_FILE = "/run/gpufleet/lock"
_SECONDS_FOR_THE_LOCK = 45


def read_published(system: System) -> dict[str, Any]:
    try:
        return parse_published(system.path(VERDICT_FILE).read_bytes())
    except FileNotFoundError:
        raise FleetError("No verdict is published.") from None
    except OSError as error:
        raise FleetError(f"{VERDICT_FILE} cannot be read: {error.strerror}.") from None


def published_if_any(system: System) -> dict[str, Any] | None:
    try:
        return read_published(system)
    except FleetError:
        return None


def current_findings(system: System) -> list[Finding]:
    document = read_published(system)
    if reason := why_stale(document, boot_id(system), time.time()):
        raise FleetError(reason)
    return Health.from_dict(document).findings


def validity_of(document: Mapping[str, Any]) -> float:
    """For how many seconds after the end of its pass it was to hold."""
    return float(document["expires_at"] - document["checked_at"] - document.get("duration", 0))


def metrics_file(system: System, given: Path | None) -> str | None:
    if given is not None:
        return str(given.absolute())
    default = system.path(METRICS_FILE)
    try:
        return str(default) if default.parent.is_dir() else None
    except OSError:
        return None


def write_published(system: System, document: Mapping[str, Any]) -> None:
    """The metrics come second, and may fail: they are on /var, which a sick node often cannot write."""
    try:
        write_atomically(system.path(VERDICT_FILE), json.dumps(document, indent=2).encode() + b"\n")
    except OSError as error:
        raise _cannot_write(VERDICT_FILE, error) from None
    if document.get("metrics_file"):
        try:
            write_atomically(Path(document["metrics_file"]), metrics_text(document).encode())
        except OSError as error:
            warn(str(_cannot_write(document["metrics_file"], error)))


@contextlib.contextmanager
def locked(system: System) -> Iterator[None]:
    path = system.path(LOCK_FILE)
    try:
        with contextlib.suppress(FileExistsError):
            path.parent.mkdir(parents=True)
            # Whatever the umask: anyone may read the verdict.
            path.parent.chmod(0o755)
        # Whoever can open the file can hold the lock.
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise _cannot_write(LOCK_FILE, error) from None
    try:
        if not take_lock(descriptor, _SECONDS_FOR_THE_LOCK):
            raise FleetError(
                f"Another gpufleet has held {LOCK_FILE} for {_SECONDS_FOR_THE_LOCK:g} s. `lslocks` shows which."
            )
        yield
    finally:
        os.close(descriptor)


def _cannot_write(path: str, error: OSError) -> FleetError:
    hint = " Run this as root." if isinstance(error, PermissionError) else ""
    return FleetError(f"{path} cannot be written: {error.strerror}.{hint}")
