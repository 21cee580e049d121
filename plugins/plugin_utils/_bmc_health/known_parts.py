"""Keep the parts' serials, since a BMC cannot name a part that it has lost."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._bmc.health.readings import KINDS, Part, Readings
from .history import History, KnownPart, Replacement

_MOST_REPLACEMENTS = 100


def follow_parts(history: History, readings: Readings, now: float) -> None:
    for kind in KINDS:
        if kind in readings.unread:
            continue
        present, known = readings.parts[kind], history.parts.get(kind, [])
        if len(present) < len(known) and not can_be_counted(readings, kind):
            continue
        history.replaced += _replacements(known, present, now)
        serials = {part.name: part.serial for part in known}
        seen = [
            KnownPart(part.name, part.model, part.serial or serials.get(part.name), part.is_boot_device)
            for part in present
        ]
        history.parts[kind] = [*seen, *(replace(part, gone_at=part.gone_at or now) for part in _gone(known, present))]
    del history.replaced[:-_MOST_REPLACEMENTS]


def can_be_counted(readings: Readings, kind: str) -> bool:
    """Whether a short list means that a part is missing, and not that the BMC does not know."""
    if not readings.parts[kind]:
        # All GPUs are on one board, and can go together. A BMC that has just restarted lists nothing else either.
        return kind == "gpus" and readings.is_running and bool(readings.parts.get("dimms"))
    return readings.is_running or readings.keeps_inventory


def _gone(known: list[KnownPart], present: list[Part]) -> list[KnownPart]:
    """None is, if there are as many as ever: parts are moved, and firmware renames slots."""
    if len(present) >= len(known):
        return []
    names, serials = {part.name for part in present}, {part.serial for part in present} - {None}
    unnamed = [part for part in known if part.name not in names]
    # A BMC that numbers what it finds gives the lost part's name to the next one.
    by_serial = [part for part in known if part.serial and part.serial not in serials]
    candidates = by_serial if len(by_serial) == len(known) - len(present) else unnamed
    return candidates[: len(known) - len(present)]


def _replacements(known: list[KnownPart], present: list[Part], now: float) -> list[Replacement]:
    before, all_before = {part.name: part.serial for part in known}, {part.serial for part in known}
    return [
        Replacement(part.name, old, part.serial, now)
        for part in present
        if (old := before.get(part.name)) and part.serial and part.serial not in all_before
    ]
