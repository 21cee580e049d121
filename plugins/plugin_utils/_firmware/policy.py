"""How far an image may spread."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ...module_utils._core.names import some_of
from .book import Book, ImageEntry


@dataclass(frozen=True)
class Policy:
    batch_size: int
    canary_count: int
    max_failures: int

    def has_room(self, book: Book, name: str, needs: Collection[str]) -> bool:
        if len(book.batch) >= self.batch_size:
            return False
        untried = [checksum for checksum in needs if not book.images.get(checksum, ImageEntry()).proved]
        return not self.canary_count or all(self._may_try(book, name, checksum) for checksum in untried)

    def _may_try(self, book: Book, name: str, checksum: str) -> bool:
        canaries = [other for other, server in book.batch.items() if checksum in server.needs]
        # These failed for reasons of their own and gave up their places, but their next boot flashes it all the same.
        stranded = {other for other, held in book.under_way.items() if checksum in held} - set(canaries)
        return len(canaries) < self.canary_count and (name in stranded or len(stranded) <= self.max_failures)

    def stopped(self, book: Book) -> dict[str, str]:
        """Why each image that has failed too often goes no further, by checksum."""
        return {
            checksum: (
                f"It was not updated, because one of its images has failed on {some_of(image.failures)}. "
                f"On {min(image.failures)}: {image.failures[min(image.failures)]} Then replace the image, or run "
                "once with `-e firmware_forget_failures=true` (module option forget_failures)."
            )
            for checksum, image in book.images.items()
            if len(image.failures) >= self.max_failures
        }
