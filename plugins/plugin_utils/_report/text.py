"""Make text from hosts fit to show."""

from __future__ import annotations

import time

from ...module_utils._core.durations import DAY, HOUR, MINUTE
from ...module_utils._core.terminal_codes import without_terminal_codes
from ...module_utils._core.wording import counted

_CUT = "..."


def printable(text: str, longest: int) -> str:
    """One line, without what steers a terminal, reverses the direction of writing or cannot be encoded."""
    line = text[: longest + 1]
    if not line.isprintable():
        line = "".join(sign if sign.isprintable() else " " for sign in without_terminal_codes(line)).strip()
    return line if len(text) <= longest else line[: longest - len(_CUT)] + _CUT


def duration(seconds: float) -> str:
    """In the largest unit that it holds twice."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def utc(moment: float) -> str:
    """For people, to the minute."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))


def stamp(moment: float) -> str:
    """For programs and keys: ISO 8601, to the second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
