"""What earlier runs learnt of one server. It is kept by serial, so it follows the server and not its name."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils._bmc.health.readings import Entry
from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument

_VERSION = 1


@dataclass
class KnownPart:
    name: str
    model: str | None
    serial: str | None
    is_boot_device: bool | None = None
    gone_at: float | None = None


@dataclass
class Replacement:
    name: str
    old: str
    new: str
    at: float


@dataclass
class Event:
    entry: Entry
    """The latest with this message."""
    seen_at: float
    count: int = 1
    is_over: bool = False


@dataclass
class History:
    """Its times are the controller's, since a BMC's clock may say anything."""

    parts: dict[str, list[KnownPart]] = field(default_factory=dict)
    replaced: list[Replacement] = field(default_factory=list)
    cursor: list[Entry] | None = None
    """The newest entries when the log was last read. None if it never was."""
    events: list[Event] = field(default_factory=list)
    """Those that still count, oldest first."""
    cleared_at: float | None = None
    overrun_at: float | None = None
    saved_at: float = 0
    damage: str | None = None
    """Why the file could not be read. It is then left as it is."""

    def gone(self, kind: str) -> list[KnownPart]:
        return [part for part in self.parts.get(kind, []) if part.gone_at is not None]

    def require_whole(self) -> None:
        if self.damage:
            raise FleetError(self.damage)

    def acknowledge(self) -> None:
        self.events, self.cleared_at, self.overrun_at = [], None, None
        self.parts = {kind: [part for part in parts if part.gone_at is None] for kind, parts in self.parts.items()}


@dataclass(frozen=True)
class HistoryFile:
    state_dir: Path
    serial: str

    def read(self) -> History:
        try:
            return _history(self._document.read())
        except FleetError as error:
            return History(damage=str(error))
        except (TypeError, KeyError, AttributeError):
            return History(damage=f"{self._document.path} is damaged. Restore it from a backup, or remove it.")

    def write(self, history: History) -> None:
        self._document.write({key: value for key, value in asdict(history).items() if key != "damage"})

    @property
    def _document(self) -> StoredDocument:
        name = quote(self.serial.strip().upper(), safe="")
        return StoredDocument(self.state_dir / "bmc_health" / f"{name}.json", _VERSION)


def _history(stored: dict[str, Any]) -> History:
    if not stored:
        return History()
    return History(
        parts={kind: [KnownPart(**part) for part in parts] for kind, parts in stored["parts"].items()},
        replaced=[Replacement(**change) for change in stored["replaced"]],
        cursor=None if stored["cursor"] is None else [Entry(**entry) for entry in stored["cursor"]],
        events=[Event(**{**event, "entry": Entry(**event["entry"])}) for event in stored["events"]],
        cleared_at=stored["cleared_at"],
        overrun_at=stored["overrun_at"],
        saved_at=stored["saved_at"],
    )
