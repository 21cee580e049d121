"""Write for a person. Logs and tools are not trusted with the terminal."""

from __future__ import annotations

import contextlib
import os
import sys
import textwrap
from dataclasses import dataclass

from .._core.terminal_codes import without_terminal_codes

_WIDEST = 120
_NARROWEST = 50
BOLD, DIM, RED, GREEN, YELLOW, MAGENTA = "1", "2", "1;31", "1;32", "1;33", "1;35"


def printable(text: str) -> str:
    """One line, without control characters."""
    line = " ".join(without_terminal_codes(text).split())
    return "".join(character for character in line if character.isprintable())


def warn(text: str) -> None:
    with contextlib.suppress(OSError, AttributeError):
        sys.stderr.write(f"gpufleet: {printable(text)}\n")
        sys.stderr.flush()


@dataclass(frozen=True)
class Style:
    has_colour: bool = False
    width: int | None = None
    """None keeps each sentence on one line, for grep and for the journal."""

    @classmethod
    def of_stdout(cls) -> Style:
        try:
            columns = os.get_terminal_size(sys.stdout.fileno()).columns
        except (OSError, ValueError, AttributeError):
            return cls()
        has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(has_colour, min(max(columns or _WIDEST, _NARROWEST), _WIDEST))

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.has_colour and colour and text.strip() else text

    def lines(self, text: str, colour: str = "") -> list[str]:
        return self.row("", 0, text, colour=colour)

    def row(self, label: str, indent: int, text: str, label_colour: str = "", colour: str = "") -> list[str]:
        """A label, and beside it a text that wraps in its own column. The label must be safe to print."""
        parts = [printable(text)]
        if self.width is not None:
            room = max(self.width - indent, _NARROWEST // 2)
            parts = textwrap.wrap(parts[0], room, break_long_words=False, break_on_hyphens=False) or [""]
        margins = [self.paint(label, label_colour) + " " * (indent - len(label)), *[" " * indent] * (len(parts) - 1)]
        return [(margin + self.paint(part, colour)).rstrip() for margin, part in zip(margins, parts)]

    def table(self, rows: list[tuple[str, str]], margin: str = "  ") -> list[str]:
        labels = [margin + printable(label) for label, _ in rows]
        indent = max(map(len, labels), default=0) + 2
        return [line for label, (_, text) in zip(labels, rows) for line in self.row(label, indent, text)]
