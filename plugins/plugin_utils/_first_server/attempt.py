"""How far the install of a first server has got, so that a run that is killed can go on."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from ...module_utils._core.stored import StoredDocument
from .._fleet.state_dir import locked

PREPARING = "preparing"
"""It was found empty. Its BMC may hold the medium."""
STARTING = "starting"
"""It is off and set to boot from the medium. The power-on may have been sent."""
INSTALLING = "installing"
WRITTEN = "written"
"""The installer has powered it off."""
STAGES = [PREPARING, STARTING, INSTALLING, WRITTEN]


@dataclass(frozen=True)
class Attempt:
    serial: str = ""
    stage: str | None = None
    has_answered: bool = False
    """Something answered SSH there before any install of ours."""


@dataclass(frozen=True)
class Workplace:
    """One server's directory under the state directory."""

    state_dir: Path
    name: str

    @property
    def directory(self) -> Path:
        return self.state_dir / "first_server" / quote(self.name, safe="")

    @property
    def download(self) -> Path:
        return self.directory / "download.iso"

    @property
    def medium(self) -> Path:
        return self.directory / f"install-{quote(self.name, safe='')}.iso"

    def read_attempt(self, serial: str) -> Attempt:
        """What happened to another server of this name says nothing about this one."""
        attempt = Attempt(**self._attempt.read())
        return attempt if attempt.serial.casefold() == serial.casefold() else Attempt(serial)

    def write_attempt(self, attempt: Attempt) -> None:
        self.create()
        self._attempt.write(asdict(attempt))

    def create(self) -> None:
        with locked(self.state_dir):
            self.directory.mkdir(parents=True, exist_ok=True)

    @property
    def _attempt(self) -> StoredDocument:
        return StoredDocument(self.directory / "attempt.json", version=1)
