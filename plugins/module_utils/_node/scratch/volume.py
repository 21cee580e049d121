"""The scratch volume that an operator asks for, and what the two ways of striping have in common."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..._core.errors import FleetError
from ..mounts import Mount

# Formatting or importing tens of terabytes.
SLOW_COMMAND_SECONDS = 1800


@dataclass(frozen=True)
class Volume:
    type: str
    path: str = "/scratch"
    name: str = "scratch"
    devices: Sequence[str] = ()
    mode: str = "1777"

    def __post_init__(self) -> None:
        # The limit is that of an ext4 label.
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,15}", self.name):
            raise FleetError(f"name must be up to 16 of a-z, 0-9, _ and -, starting with a letter, not {self.name!r}.")
        if not re.fullmatch(r"(/\w[\w.-]*)+", self.path, re.ASCII):
            raise FleetError(f"path must be a plain absolute path, such as /scratch, not {self.path!r}.")
        # Unquoted, YAML turns 0755 into 493 and 01777 into 1023.
        if not re.fullmatch(r"[0-7]?7[0-7]{2}", self.mode):
            raise FleetError(f"mode must be octal, in quotes, with all rights for the owner, not {self.mode!r}.")


@dataclass(frozen=True)
class Step:
    description: str
    carry_out: Callable[[], object]


class Stripe(Protocol):
    """A way to make one filesystem of several disks."""

    programs: tuple[str, ...]

    def steps(self) -> list[Step]:
        """What is left to do before it can be mounted."""

    def members(self) -> list[str]:
        """The disks that it has, or will have."""

    def fstab_entry(self) -> Mount:
        """Only once no steps are left."""

    def is_source_of(self, mount: Mount) -> bool: ...
