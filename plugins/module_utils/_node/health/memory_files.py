"""Where a node keeps the memory of its checks. Passes write one file and operators the other, so neither loses."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from ..._core.errors import FleetError
from ..._core.stored import StoredDocument
from ..system import System, boot_id
from .memory import Acknowledgement, Memory

HISTORY_FILE = "/var/lib/gpufleet/history.json"
ACKNOWLEDGEMENTS_FILE = "/var/lib/gpufleet/acknowledged.json"
_VERSION = 1
_NUMBER = (int, float)


def load_memory(system: System) -> Memory:
    """A file that cannot be read does not stop the checks. The engine makes a finding of it."""
    memory = Memory(now=time.time(), boot_id=boot_id(system))
    memory.booted_at = round(memory.now - time.monotonic())
    try:
        with _reading(system, ACKNOWLEDGEMENTS_FILE) as content:
            memory.acknowledgements = [_acknowledgement(entry) for entry in content.get("acknowledged", [])]
        with _reading(system, HISTORY_FILE) as content:
            memory.recall(_sound_history(content))
    except FleetError as error:
        memory.unreadable = str(error)
    return memory


def save_history(system: System, memory: Memory) -> None:
    if memory.unreadable is None:
        _document(system, HISTORY_FILE).write(memory.history())


def save_acknowledgements(system: System, acknowledgements: Iterable[Acknowledgement]) -> None:
    _document(system, ACKNOWLEDGEMENTS_FILE).write({"acknowledged": [asdict(known) for known in acknowledgements]})


def _acknowledgement(entry: dict[str, Any]) -> Acknowledgement:
    known = Acknowledgement(**entry)
    _expect(str, [known.check, known.code, known.component, known.occurrence])
    _expect(_NUMBER, [known.at])
    return known


def _sound_history(history: dict[str, Any]) -> dict[str, Any]:
    for counter in history.get("counters", {}).values():
        _expect(_NUMBER, [counter["value"], counter["at"]])
        for began, ended, amount in counter.get("rises", []):
            _expect(_NUMBER, [began, ended, amount])
    for conditions in history.get("conditions", {}).values():
        _expect(_NUMBER, conditions.values())
    return history


def _expect(kind: type | tuple[type, ...], values: Iterable[object]) -> None:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError


@contextmanager
def _reading(system: System, path: str) -> Iterator[dict[str, Any]]:
    document = _document(system, path)
    try:
        yield document.read()
    except (AttributeError, KeyError, TypeError, ValueError):
        raise FleetError(f"{document.path} is damaged. Restore it from a backup, or remove it.") from None


def _document(system: System, path: str) -> StoredDocument:
    return StoredDocument(system.path(path), _VERSION)
