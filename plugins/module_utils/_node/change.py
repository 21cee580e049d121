"""A change to a host that has been worked out but not made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Diff:
    subject: str
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    summary: str
    """A few words, such as "driver 570.172.08 to 580.95.05". They name it when it is held back."""
    diffs: list[Diff]
    apply: Callable[[], None]
    """Makes the change and reads it back."""
    disruptive: bool = False
    """Whether it could hurt a running job."""
    prepare: Callable[[], None] | None = None
    """The slow and harmless part, such as a download. The guard is asked again after it."""
