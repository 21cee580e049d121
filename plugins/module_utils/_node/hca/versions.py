"""Firmware versions, and which one is wanted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..._core.errors import FleetError

TRANSCEIVER = "transceiver"


@dataclass(frozen=True, order=True)
class Version:
    """The tools and the vendor's pages pad with zeros differently, so the numbers are compared."""

    product: int
    release: int
    build: int

    @classmethod
    def parse(cls, text: object) -> Version:
        if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", str(text).strip()):
            raise FleetError(f"{text!r} is not a firmware version, which has three numbers, such as 28.43.1014.")
        return cls(*map(int, str(text).split(".")))

    def __str__(self) -> str:
        return f"{self.product}.{self.release}.{self.build:04}"


@dataclass(frozen=True)
class Firmware:
    target: str
    """A PSID, or `TRANSCEIVER`."""
    version: Version

    def __str__(self) -> str:
        return f"{self.target} {self.version}"


def parse_versions(listed: object) -> list[Version]:
    """One, or a list of them."""
    return [Version.parse(text) for text in (listed if isinstance(listed, list) else [listed])]


def choose_version(right: Sequence[Version], found: Version) -> Version:
    """A profile lists every version that is right, so one of those stays. Any other gives way to the newest."""
    return found if found in right else max(right)
