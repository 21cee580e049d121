"""The cells of one CSV file or worksheet, as text."""

from __future__ import annotations

import string
from dataclasses import dataclass, field


@dataclass
class Grid:
    rows: dict[int, list[str]]
    """By the number that a spreadsheet shows, in order, without the empty ones."""
    worksheet: str | None = None
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row number and column index: why a cell may no longer hold what was typed."""


def column_letter(index: int) -> str:
    """A for 0, AA for 26."""
    before, last = divmod(index, len(string.ascii_uppercase))
    return (column_letter(before - 1) if before else "") + string.ascii_uppercase[last]


def trimmed(cells: list[str]) -> list[str]:
    """Without the space around each cell, visible or not, and without the empty cells at the end."""
    stripped = [cell.strip().strip("\u200b\u200e\u200f\ufeff").strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped
