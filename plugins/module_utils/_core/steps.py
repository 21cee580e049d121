"""What a fleet action and its module tell each other.

A module returns only once, so long work is cut into short passes. In each pass the module takes one `Step` for
every `Target`. The action prints progress, waits, and calls it again for those that have not finished.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Target:
    name: str
    fields: dict[str, Any]
    """Its address, credentials and wanted state."""
    memo: dict[str, Any] = field(default_factory=dict)
    """What its last step wanted remembered, above all which writes were sent. Empty in the first pass."""
    has_turn: bool = False
    """Whether it may now do what its last step asked a turn for."""


@dataclass
class Step:
    result: dict[str, Any] = field(default_factory=dict)
    """The target's return values."""
    changed: bool = False
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None
    """The diff. The first step that has one decides it."""
    pending: list[str] = field(default_factory=list)
    """Changes that were held back."""
    waiting_for: str = ""
    """Empty once finished. Otherwise it completes the sentence "Gave up waiting for ..."."""
    timeout_kind: str = "timeout"
    """The kind of the failure, if that wait is given up."""
    wants_turn: bool = False
    """Its next step powers something on, which is staggered by rack."""
    wants_place: bool = False
    """Its next step may be taken by only so many targets at once. It rests until the action's gate admits it."""
    failure: str = ""
    """Why it has failed. Unlike an exception, this still hands the memo to the action."""
    memo: dict[str, Any] = field(default_factory=dict)
