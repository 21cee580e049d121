"""Find and read the subnet manager's log on this host."""

from __future__ import annotations

from pathlib import Path

from .connection import Connection

MOST_BYTES = 64 * 2**20
_LOGS = ("var/log/opensm*.log", "opt/ufm/files/log/opensm.log")


def find_log(connection: Connection) -> Path | None:
    if connection.manager_log:
        return Path(connection.manager_log).expanduser()
    logs = (path for pattern in _LOGS for path in Path("/").glob(pattern))
    return max(logs, key=lambda path: path.stat().st_mtime, default=None)


def log_size(log: Path) -> int:
    return log.stat().st_size if log.exists() else 0


def read_end(log: Path, since: int = 0, most_bytes: int = MOST_BYTES) -> str:
    """`since` is an earlier size. A log that is shorter than that has been begun anew."""
    with log.open("rb") as file:
        size = log.stat().st_size
        file.seek(max(since if since <= size else 0, size - most_bytes))
        return file.read().decode(errors="replace")
