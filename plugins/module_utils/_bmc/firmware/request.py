"""What the action asks for one server."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..power import Shutdown
from .images import Image

BATCH_IS_FULL = "the batch is full"
BMC_IS_AWAY = "the BMC to come back"
"""What a step waits for. Before the first login it is a failure's text, since a step would vouch for the password."""


@dataclass(frozen=True)
class Limits:
    """Seconds."""

    request: float
    transfer: float
    settle: float
    shutdown: Shutdown


@dataclass(frozen=True)
class FirmwareRequest:
    versions: dict[str, list[str]]
    """All that are right, by component."""
    images: list[Image]
    reboot: bool = False
    hold_reason: str | None = None
    """Write nothing, and report the differences with this reason."""
    was_rebooted: bool = False
    has_place: bool = False
    """Whether it is in the batch. Without a place, nothing is written."""
    stopped: dict[str, str] = field(default_factory=dict)
    """Why an image must go no further, by checksum."""

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> FirmwareRequest:
        return cls(**{**data, "images": [Image(**image) for image in data["images"]]})
