"""A ticket or a comment before it has any markup. Every string in it is plain text, and may come from a host."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from ....module_utils._core.masking import without_secrets
from ....module_utils._core.wording import counted
from ..._report.text import printable

# The most lines in a block and the most characters in a line, for each try at making a document fit.
_CUTS = ((200, 2000), (60, 500), (20, 300), (8, 200), (3, 100), (1, 40))
_WORD = re.compile(r"(?<!\S)([(\"']*)(\S+?)([)\"'.,;:]*)(?!\S)")
_PLAIN = re.compile(r"[^\W_]+(?:[-_.:/,'=][^\W_]+)*%?")
_BECOMES_A_LINK = re.compile(r"\b(?:www\.|gh-\d|mailto:|file:)", re.IGNORECASE)


class Style(Enum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    STRONG = "strong"
    LIST = "list"
    CODE = "code"


@dataclass(frozen=True)
class Block:
    style: Style
    lines: Sequence[str]
    """Only a list and code have more than one."""


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    marker: str
    """It ends the document, however much else has to be cut."""


def heading(text: str) -> Block:
    return Block(Style.HEADING, [text])


def paragraph(text: str) -> Block:
    return Block(Style.PARAGRAPH, [text])


def fitted(document: Document, render: Callable[[Sequence[Block]], str], longest: int) -> str:
    """Render it as fully as `longest` bytes allow. Trackers differ in what they count as a character."""
    footer = paragraph(f"Written by gpufleet.cluster, which knows this text by the word {document.marker}")
    for most_lines, longest_line in _CUTS:
        blocks = [_cut(block, most_lines, longest_line) for block in document.blocks]
        text = render([*(block for block in blocks if block.lines), footer])
        if len(text.encode()) <= longest:
            return text
    return fitted(replace(document, blocks=document.blocks[: len(document.blocks) // 2]), render, longest)


def clean(text: str, longest: int) -> str:
    """One printable line without secrets. They go before the cut, which could leave half of one."""
    return printable(without_secrets(printable(text, 4 * longest)), longest).strip()


def with_odd_words_quoted(text: str, quote: Callable[[str], str]) -> str:
    """Pass each word that any markup could take for its own, or for a mention or a link, through `quote`."""

    def quote_if_odd(match: re.Match[str]) -> str:
        before, word, after = match.groups()
        if _PLAIN.fullmatch(word) and not _BECOMES_A_LINK.search(word):
            return match[0]
        return before + quote(word) + after

    return _WORD.sub(quote_if_odd, text)


def _cut(block: Block, most_lines: int, longest_line: int) -> Block:
    lines = [clean(line, longest_line) for line in block.lines[:most_lines]]
    if len(block.lines) > most_lines:
        lines.append(f"and {counted(len(block.lines) - most_lines, 'more line')}")
    return Block(block.style, [line for line in lines if line])
