"""What the controller remembers of firmware updates: which are under way, and how each image has fared."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._bmc.firmware.journal import Journal
from ...module_utils._core.errors import FleetError
from ...module_utils._core.stored import StoredDocument
from .._fleet.state_dir import locked


@dataclass
class ServerEntry:
    serial: str | None
    has_place: bool
    needs: list[str]
    """The checksums of the images for which it got its place."""
    journal: dict[str, Any] = field(default_factory=dict)


@dataclass
class ImageEntry:
    proved: bool = False
    failures: dict[str, str] = field(default_factory=dict)
    """The reason, by host."""


@dataclass
class Book:
    servers: dict[str, ServerEntry]
    images: dict[str, ImageEntry]
    """By checksum."""

    def image(self, checksum: str) -> ImageEntry:
        return self.images.setdefault(checksum, ImageEntry())

    @property
    def batch(self) -> dict[str, ServerEntry]:
        return {name: server for name, server in self.servers.items() if server.has_place}

    @property
    def under_way(self) -> dict[str, list[str]]:
        """By host, the checksums of the images that its BMC may hold, even if the host has failed since."""
        updates = {name: Journal.from_dict(server.journal).updates for name, server in self.servers.items()}
        return {name: [update.checksum for update in own] for name, own in updates.items() if own}

    def release(self, name: str) -> None:
        """What its BMC still holds is remembered, so that it is not sent again."""
        if name in self.servers:
            self.servers[name].has_place = False
            if not self.servers[name].journal.get("updates"):
                del self.servers[name]


class BookFile:
    def __init__(self, state_dir: Path, read_only: bool) -> None:
        self.path = state_dir / "firmware.json"
        self._document = StoredDocument(self.path, version=1)
        self._read_only = read_only

    def read(self) -> Book:
        content = self._document.read()
        try:
            servers = {name: ServerEntry(**entry) for name, entry in content.get("servers", {}).items()}
            images = {checksum: ImageEntry(**entry) for checksum, entry in content.get("images", {}).items()}
            for server in servers.values():
                Journal.from_dict(server.journal)
        except (TypeError, AttributeError):
            raise FleetError(f"{self.path} is damaged. Restore it from a backup, or remove it.") from None
        return Book(servers, images)

    @contextmanager
    def editing(self) -> Iterator[Book]:
        """Runs that overlap share one batch."""
        if self._read_only:
            yield self.read()
            return
        with locked(self.path.parent):
            book = self.read()
            before = asdict(book)
            yield book
            if asdict(book) != before:
                self._document.write(asdict(book))
