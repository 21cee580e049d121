"""Our lines in /etc/fstab, each known by an option. systemd reads them at the next boot, so nothing is reloaded."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import FleetError
from .._core.files import write_atomically
from .mounts import Mount, parse_mount
from .system import System

PATH = "/etc/fstab"
SHARED = "x-gpufleet.shared"
"""Marks the lines of the role shared_storage. The checks require what they name."""


@dataclass(frozen=True)
class Fstab:
    text: str

    @classmethod
    def of(cls, system: System) -> Fstab:
        path = system.path(PATH)
        return cls(path.read_text(encoding="utf-8", errors="surrogateescape") if path.exists() else "")

    def write(self, system: System) -> None:
        write_atomically(system.path(PATH), self.text.encode(errors="surrogateescape"))

    def marked(self, marker: str) -> list[Mount]:
        return [entry for entry in self._entries if marker in entry.options]

    def refuse_strangers(self, path: str, marker: str) -> None:
        for entry in self._entries:
            if entry.path == path and marker not in entry.options:
                raise FleetError(f"{PATH} already mounts {entry.source} on {path}. Remove that line, or change `path`.")

    def replacing(self, old: list[Mount], new: Mount | None) -> Fstab:
        if old == [new]:
            return self
        kept = [line for line in self.text.splitlines() if parse_mount(line) not in old]
        return Fstab("".join(f"{line}\n" for line in (*kept, *([line_for(new)] if new else []))))

    @property
    def _entries(self) -> list[Mount]:
        return list(filter(None, map(parse_mount, self.text.splitlines())))


def line_for(entry: Mount) -> str:
    return f"{entry.source} {entry.path} {entry.type} {','.join(entry.options)} 0 0"
