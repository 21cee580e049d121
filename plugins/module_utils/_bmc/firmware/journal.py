"""What has been done to one server. The action stores it after every pass, and hands it to the next run.

Each write is entered one pass before it is sent. So whenever a run is killed, the next knows what to look for.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .images import BMC

ANNOUNCED = "announced"
"""It may or may not have been sent."""
SENT = "sent"
SCHEDULED = "scheduled"
"""The BMC keeps it for the next boot. Nothing has been flashed."""
WRITTEN = "written"
"""Its task has ended, and the version does not show yet."""


@dataclass
class Update:
    checksum: str
    versions: dict[str, str]
    """What it should bring, by component."""
    announced_at: float
    stage: str = ANNOUNCED
    task: str | None = None
    older_tasks: list[str] = field(default_factory=list)
    adopted: bool = False
    """The task was there already, so nobody knows which image it holds."""
    was_booted: bool = False
    """The server has started with it. It may be off again: MAAS stops one that network-boots with nothing to do."""

    @property
    def is_for_bmc(self) -> bool:
        return BMC in self.versions

    @property
    def title(self) -> str:
        return " and ".join(f"{component} {version}" for component, version in self.versions.items())


@dataclass
class Journal:
    updates: list[Update] = field(default_factory=list)
    was_off: bool = False
    """The server has been down since the images were staged, so it is not stopped again."""

    def suspects(self, bmc_answers: bool) -> list[str]:
        """The checksums of the images that may have been flashed, and so are to blame if the server fails now."""
        may_have_run = self.was_off and not bmc_answers
        return [update.checksum for update in self.updates if update.stage != SCHEDULED or may_have_run]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Journal:
        return cls([Update(**update) for update in data.get("updates", [])], data.get("was_off", False))
