"""Take the sequences that steer a terminal out of a text."""

from __future__ import annotations

import re

# Colours and cursor movements, the window titles in a shell's prompt, and the character set that `tput sgr0` selects.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,2}[@-~]|\][^\a\x1b\n]{0,512}(?:\a|\x1b\\)|\([0B])")
_MOST_KINDS_OF_CODE = 12


def without_terminal_codes(text: str) -> str:
    """A trainer's log has the same few on every line, and `replace` is many times faster than a pattern."""
    for _ in range(_MOST_KINDS_OF_CODE):
        code = _TERMINAL_CODE.search(text) if "\x1b" in text else None
        if code is None:
            return text
        text = text.replace(code[0], "")
    return _TERMINAL_CODE.sub("", text)
