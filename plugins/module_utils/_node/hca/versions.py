"""Firmware versions, and which one is wanted."""

from __future__ import annotations

import re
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


def newest(listed: object) -> Version | None:
    """A profile lists every version that is right. The others are only being phased out."""
    return max(map(Version.parse, listed if isinstance(listed, list) else [listed]), default=None)
