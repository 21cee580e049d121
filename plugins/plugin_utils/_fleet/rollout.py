"""Keep a bad adapter image from reaching the fleet: only so many hosts may have it without having proved it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...module_utils._core.stored import StoredDocument
from .state_dir import locked

FIRST_HOSTS = 2
"""How many may try a firmware that no host has proved. With one, a single bad card would stop the fleet."""
_NAMES_SHOWN = 3

Entries = dict[str, dict[str, Any]]


class Rollout:
    """The forks of one task have nothing in common but this file."""

    def __init__(self, state_dir: Path, check_mode: bool) -> None:
        self._state_dir = state_dir
        self._check_mode = check_mode
        self._document = StoredDocument(state_dir / "hca_rollout.json", version=1)

    def admit(self, host: str, firmware: Collection[str], batch_size: int) -> list[str]:
        """Count the host in, or return what holds it back."""
        with self._editing() as entries:
            obstacles = list(filter(None, (_obstacle(name, entries.get(name), host, batch_size) for name in firmware)))
            if not obstacles:
                for name in firmware:
                    entry = entries.setdefault(name, {"proven": False, "unproven_hosts": []})
                    entry["unproven_hosts"] = sorted({host, *entry["unproven_hosts"]})
        return obstacles

    def report(self, host: str, unproven: Collection[str], running: Collection[str]) -> None:
        """Count out a host that has proved a firmware, or was not given it after all."""
        counted = [name for name, entry in self._read().items() if host in entry["unproven_hosts"]]
        for name in set(counted) - set(unproven):
            with self._editing() as entries:
                entry = entries[name]
                entry["unproven_hosts"] = [other for other in entry["unproven_hosts"] if other != host]
                entry["proven"] = entry["proven"] or name in running

    @contextmanager
    def _editing(self) -> Iterator[Entries]:
        if self._check_mode:
            yield self._read()
            return
        with locked(self._state_dir):
            entries = self._read()
            yield entries
            if entries != self._read():
                self._document.write({"firmware": entries})

    def _read(self) -> Entries:
        return dict(self._document.read().get("firmware", {}))


def _obstacle(name: str, entry: dict[str, Any] | None, host: str, batch_size: int) -> str | None:
    if entry is None or host in (ahead := entry["unproven_hosts"]):
        return None
    if len(ahead) < (batch_size if entry["proven"] else min(batch_size, FIRST_HOSTS)):
        return None
    more = f" and {len(ahead) - _NAMES_SHOWN} more" if len(ahead) > _NAMES_SHOWN else ""
    return f"firmware {name} (not yet proved on {', '.join(ahead[:_NAMES_SHOWN])}{more})"
