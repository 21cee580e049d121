"""A component's programs that come in a release archive."""

from __future__ import annotations

import re
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..._core.errors import FleetError
from ..._core.files import sha256_of, write_atomically
from .. import apt
from ..change import Diff
from ..system import System

_DOWNLOAD_SECONDS = 1800


@dataclass(frozen=True)
class Program:
    path: str
    url: str
    checksum: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", self.checksum):
            raise FleetError(f"The checksum of {self.url} must be sha256: and 64 hexadecimal digits in lower case.")

    def difference(self, system: System) -> Diff | None:
        origin = system.read(self._origin_file) if system.path(self.path).exists() else None
        if origin == self.checksum:
            return None
        return Diff(self.path, f"{origin or 'not installed'}\n", f"{self.checksum}\n")

    def download(self, system: System) -> None:
        with tempfile.TemporaryDirectory() as directory:
            archive = Path(directory, "archive")
            apt.fetch_to(system, self.url, archive, _DOWNLOAD_SECONDS)
            if (found := f"sha256:{sha256_of(archive)}") != self.checksum:
                raise FleetError(f"{self.url} has the checksum {found}, not {self.checksum}. Nothing was installed.")
            write_atomically(system.path(self._downloaded_file), self._unpacked(archive))

    def install(self, system: System) -> None:
        downloaded = system.path(self._downloaded_file)
        write_atomically(system.path(self.path), downloaded.read_bytes(), 0o755)
        write_atomically(system.path(self._origin_file), f"{self.checksum}\n".encode())
        downloaded.unlink()

    @property
    def _downloaded_file(self) -> str:
        return f"/var/cache/gpufleet/programs{self.path}"

    @property
    def _origin_file(self) -> str:
        return f"/var/lib/gpufleet/programs{self.path}"

    def _unpacked(self, archive: Path) -> bytes:
        name = PurePosixPath(self.path).name
        try:
            with tarfile.open(archive) as tar:
                for member in tar:
                    if (
                        member.isfile()
                        and PurePosixPath(member.name).name == name
                        and (file := tar.extractfile(member))
                    ):
                        return file.read()
        except (tarfile.TarError, EOFError):
            raise FleetError(f"{self.url} is not a tar archive.") from None
        raise FleetError(f"{self.url} holds no file called {name}.")
