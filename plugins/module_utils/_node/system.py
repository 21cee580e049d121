"""The host that this code runs on. Everything in `_node` touches the world through it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._core import commands
from .._core.commands import Completed

BOOT_ID_FILE = "/proc/sys/kernel/random/boot_id"


@dataclass
class System:
    root: Path = Path("/")

    def path(self, absolute: str) -> Path:
        return self.root / absolute.lstrip("/")

    def real_name(self, path: Path) -> str:
        """Where its links lead, as the host would name it."""
        return f"/{path.resolve().relative_to(self.root.resolve())}"

    def read(self, absolute: str) -> str | None:
        """Return a small text file without the space around it, or None if it cannot be read."""
        try:
            return self.path(absolute).read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return None

    def has_program(self, name: str) -> bool:
        return commands.find_program(name) is not None

    def run(self, argv: Sequence[str], timeout: float = 60, env: Mapping[str, str] | None = None) -> Completed:
        return commands.run(argv, timeout, env)


def boot_id(system: System) -> str | None:
    return system.read(BOOT_ID_FILE)
