"""How far an image may spread."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from .ledger import ImageEntry, Ledger

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Policy:
    batch_size: int
    canary_count: int
    max_failures: int

    def has_room(self, ledger: Ledger, needs: Collection[str]) -> bool:
        batch = ledger.batch.values()
        if len(batch) >= self.batch_size:
            return False
        untried = [checksum for checksum in needs if not ledger.images.get(checksum, ImageEntry()).proved]
        holders = (sum(checksum in server.needs for server in batch) for checksum in untried)
        return not self.canary_count or all(count < self.canary_count for count in holders)

    def stopped(self, ledger: Ledger) -> dict[str, str]:
        """Why each image that has failed too often goes no further, by checksum."""
        return {
            checksum: (
                f"It was not updated, because one of its images has failed on {some_of(image.failures)}. "
                f"On {min(image.failures)}: {image.failures[min(image.failures)]} Then replace the image, or run "
                "once with `-e firmware_forget_failures=true` (module option forget_failures)."
            )
            for checksum, image in ledger.images.items()
            if len(image.failures) >= self.max_failures
        }


def some_of(names: Iterable[str]) -> str:
    ordered = sorted(names)
    others = len(ordered) - _NAMES_SHOWN
    return ", ".join(ordered[:_NAMES_SHOWN]) + (f" and {others} more" if others > 0 else "")
