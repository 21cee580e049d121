"""mlxconfig, and the ways in which it spells a value."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..._core.commands import Completed
from ..._core.errors import FleetError
from ..system import System
from .tools import complaint_of, find_tool

_SECONDS = 300
_HEADER = re.compile(r"^Configurations:.*\bCurrent\s+Next Boot", re.MULTILINE)
_ROW = re.compile(r"^[* ](RO)? +([A-Za-z]\w*(?:\[\d+\])?) +(?:\S+ +)?(\S+) +(\S+) *$", re.MULTILINE)
_BOTH = re.compile(r"(.+)\((\d+)\)")
_WORD = re.compile(r"[\w.:]+")
_NOT_OFFERED = re.compile(r"doesn't support \S+ parameter")
_UNKNOWN = re.compile(r"Unknown Parameter|out of range", re.IGNORECASE)


class UnknownSettingError(FleetError):
    """mlxconfig has never heard of it, on any card."""


@dataclass(frozen=True)
class Value:
    """IB(1) is both a word and a number, and either stands for it."""

    word: str | None
    number: int | None

    @classmethod
    def parse(cls, value: object) -> Value:
        text = str(int(value) if isinstance(value, bool) else value).strip()
        if both := _BOTH.fullmatch(text):
            return cls(both[1], int(both[2]))
        if re.fullmatch(r"[0-9]+|0[xX][0-9a-fA-F]+", text):
            return cls(None, int(text, 10 if text.isdigit() else 16))
        return cls(text, None)

    @property
    def is_plain(self) -> bool:
        return self.word is None or bool(_WORD.fullmatch(self.word))

    def is_met_by(self, shown: Value) -> bool:
        same_word = self.word is None or self.word.casefold() == (shown.word or "").casefold()
        return same_word and self.number in (None, shown.number)

    def as_argument(self, shown: Value) -> str:
        """A setting that is shown in hexadecimal is also read in it, with or without 0x."""
        if self.word:
            return self.word
        return f"{self.number:#x}" if (shown.word or "").startswith("0x") else str(self.number)

    def __str__(self) -> str:
        if self.word and self.number is not None:
            return f"{self.word}({self.number})"
        return self.word or str(self.number)


@dataclass(frozen=True)
class Setting:
    current: Value
    next_boot: Value
    is_read_only: bool = False

    def __str__(self) -> str:
        return str(self.current) if self.current == self.next_boot else f"{self.next_boot} (now {self.current})"


def parse_settings(text: str) -> dict[str, Setting]:
    """The table of `-e query`. A firmware that tells no defaults has one column fewer."""
    header = _HEADER.search(text)
    if header is None:
        raise FleetError("mlxconfig's answer has no table of current and next-boot values. Update it, or the firmware.")
    return {
        name: Setting(Value.parse(current), Value.parse(next_boot), bool(read_only))
        for read_only, name, current, next_boot in _ROW.findall(text, header.end())
    }


class Mlxconfig:
    def __init__(self, system: System) -> None:
        self._system = system
        self._program = find_tool(system, "mlxconfig", "mstconfig")

    def query(self, address: str) -> dict[str, Setting]:
        answer = self._run("-d", address, "-e", "query")
        # It also fails if one of hundreds of settings cannot be read, having listed the others.
        return parse_settings((answer if _HEADER.search(answer.stdout) else answer.checked()).stdout)

    def query_one(self, address: str, name: str) -> Setting | None:
        """For what the whole list leaves out, such as an element of an array. None if the card does not offer it."""
        answer = self._run("-d", address, "-e", "query", name)
        said = answer.stdout + answer.stderr
        if _UNKNOWN.search(said):
            raise UnknownSettingError(name)
        return None if _NOT_OFFERED.search(said) else parse_settings(answer.checked().stdout).get(name)

    def set(self, address: str, values: Mapping[str, str]) -> None:
        answer = self._run("-d", address, "--yes", "set", *(f"{name}={value}" for name, value in values.items()))
        if answer.status != 0:
            raise FleetError(complaint_of(answer))

    def _run(self, *arguments: str) -> Completed:
        return self._system.run([self._program, *arguments], timeout=_SECONDS)
