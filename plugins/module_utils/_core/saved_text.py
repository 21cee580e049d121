"""Read text as people save it: gzipped, in UTF-16, with CRLF, colour codes or stray bytes, and of any size."""

from __future__ import annotations

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from .errors import FleetError
from .sizes import SizeLimit
from .terminal_codes import without_terminal_codes

WHOLE_TEXT = SizeLimit(32 * 2**20, "Only a log may be larger. Give each tool's output as a file of its own.")
_BLOCK_BYTES = 2**20
_HEAD_CHARACTERS = 2**16
_LONGEST_LINE = 2**20
_GZIP_MAGIC = b"\x1f\x8b"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class SavedText:
    """A file that can be read any number of times. Whatever was saved, lines end in a plain newline."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)

    @cached_property
    def head(self) -> str:
        """Enough of the start to tell what kind of file it is."""
        return next(self.blocks(), "")[:_HEAD_CHARACTERS]

    def whole(self) -> str:
        return WHOLE_TEXT.joined(self.blocks())

    def pieces(self) -> Iterator[str]:
        """For JSON, which `blocks` would damage by breaking a long line."""
        return map(clean, self._decoded())

    def blocks(self) -> Iterator[str]:
        """Whole lines, about a megabyte at a time. A damaged file raises only after all that could be read."""
        rest = ""
        try:
            for piece in self._decoded():
                lines, newline, rest = (rest + piece).rpartition("\n")
                if len(rest) > _LONGEST_LINE:
                    lines, newline, rest = lines + newline + rest, "\n", ""
                if newline:
                    yield clean(lines + newline)
        except FleetError:
            if rest:
                yield clean(rest)
            raise
        if rest:
            yield clean(rest)

    def _decoded(self) -> Iterator[str]:
        decoder = None
        for data in self._bytes():
            if decoder is None:
                characters = codecs.getincrementaldecoder(_encoding_of(data))(errors="replace")
                decoder = io.IncrementalNewlineDecoder(characters, translate=True)
            yield decoder.decode(data)
        if decoder is not None:
            yield decoder.decode(b"", final=True)

    def _bytes(self) -> Iterator[bytes]:
        block, damage = bytearray(), None
        try:
            with self.path.open("rb") as file:
                stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
                # Unlike read, read1 does not drop what came before the damage.
                while piece := stream.read1(_BLOCK_BYTES):
                    block += piece
                    if len(block) >= _BLOCK_BYTES:
                        yield bytes(block)
                        block.clear()
        except (EOFError, zlib.error, gzip.BadGzipFile):
            damage = "Its gzip stream is damaged or cut off."
        except OSError as error:
            damage = f"It cannot be read: {error.strerror}."
        yield bytes(block)
        if damage:
            raise FleetError(damage)


def clean(text: str) -> str:
    """Drop what a terminal, an editor or a crash adds."""
    return without_terminal_codes(text).replace("\0", "").replace("\ufeff", "").replace("\xa0", " ")


def _encoding_of(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # UTF-16 without a mark has a zero in every other byte. A run of zeros, as a crash leaves, has them in both.
    sample = start[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if abs(even - odd) > len(sample) // 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"
