"""What the programs of nccl-tests print. Their columns differ by version, collective and flags, so the header rules."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...._core.saved_text import WHOLE_TEXT
from .log import without_log_lines

# Of `mpirun --tag-output` and `srun --label`.
_LABEL = re.compile(r"^[ \t]*(?:\[[\w@.,-]+\]<std(?:out|err)>:|\d+: )", re.MULTILINE)
_START = re.compile(r"nThread \d+ nGpus \d+ minBytes ")
_HEADER = re.compile(r"size[ \t]+count[ \t]+type[ \t][^\n]{0,80}busbw")
_VERSION = re.compile(r"nccl-tests version (\S+)(?: nccl-headers=\d+ nccl-library=(\d+))?")
_DEVICE = re.compile(r"Rank +\d+ (?:Group +\d+ )?Pid +\d+ on +(\S+) device +\d+")
_OUT_OF_BOUNDS = re.compile(r"Out of bounds values *: *(\d+) (?:OK|FAILED)")
_AVERAGE = re.compile(r"Avg bus bandwidth *: *(\S+)")
_FAILURE = re.compile(r"Test (?:NCCL failure|CUDA failure|timeout)|Invalid number of GPUs")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[+-]?\d\d?)?")
_TIMESTAMP = re.compile(r"\s\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\s*$")
_OPERATION_COLUMN = 3


@dataclass(frozen=True)
class Row:
    """Each pair is out of place, then in place."""

    size: int
    busbw: tuple[float, float]
    """In GB/s."""
    checks: tuple[float | None, float | None]
    """None where the values were not checked."""


@dataclass
class Table:
    """One run."""

    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    rank_hosts: list[str] = field(default_factory=list)
    """The host of each rank. Empty where the list of devices was left out."""
    out_of_bounds: int | None = None
    average: float | None = None
    """Over all sizes, so it says more about the sizes than about the hardware."""
    failures: list[str] = field(default_factory=list)

    @property
    def has_footer(self) -> bool:
        return self.out_of_bounds is not None and self.average is not None

    @property
    def wrong_values(self) -> int:
        """Before 2.13 the column is a rounding error, and only the footer says whether it was too large."""
        counts = [count or 0 for row in self.rows for count in row.checks] if "#wrong" in self.columns else []
        return int(sum(counts)) or self.out_of_bounds or 0


@dataclass
class Output:
    tables: list[Table] = field(default_factory=list)
    version: str | None = None
    nccl_version: str | None = None


def is_output(head: str) -> bool:
    return bool(_START.search(head) or _HEADER.search(head))


def parse_output(text: str) -> Output:
    return parse_blocks([text])


def parse_blocks(blocks: Iterable[str]) -> Output:
    """Each holds whole lines. NCCL's log does not count against the limit: a large job's may be of any size."""
    output, table = Output(), Table()
    for printed in WHOLE_TEXT.joined(without_log_lines(_LABEL.sub("", block)) for block in blocks).splitlines():
        line = printed.lstrip(" \t#")
        if _begins_another(table, line):
            output.tables.append(table)
            table = Table()
        if version := _VERSION.match(line):
            output.version, output.nccl_version = version[1], version[2] and _dotted(int(version[2]))
        else:
            _read_line(table, line)
    output.tables.append(table)
    return output


def _begins_another(table: Table, line: str) -> bool:
    if _START.match(line):
        return bool(table.columns or table.rank_hosts)
    return bool(table.columns and _HEADER.match(line))


def _read_line(table: Table, line: str) -> None:
    if _HEADER.match(line):
        table.columns = [name for name in line.split() if name != "timestamp"]
    elif device := _DEVICE.match(line):
        table.rank_hosts.append(device[1])
    elif bounds := _OUT_OF_BOUNDS.match(line):
        table.out_of_bounds = int(bounds[1])
    elif average := _AVERAGE.match(line):
        table.average = _number(average[1])
    elif _FAILURE.search(line):
        table.failures.append(line.strip())
    elif line[:1].isdigit() and (row := _row(table.columns, _TIMESTAMP.sub("", line).split())):
        table.rows.append(row)


def _row(columns: list[str], words: list[str]) -> Row | None:
    # Old versions leave the operation blank for a collective that has none.
    if "redop" in columns and len(words) > _OPERATION_COLUMN and _NUMBER.fullmatch(words[_OPERATION_COLUMN]):
        words.insert(_OPERATION_COLUMN, "")
    if len(words) != len(columns) or not words[0].isdecimal():
        return None
    rates = [_number(word) for name, word in zip(columns, words) if name == "busbw"]
    checks = [_number(word) for name, word in zip(columns, words) if name in ("#wrong", "error")]
    if len(rates) != 2 or len(checks) != 2 or rates[0] is None or rates[1] is None:
        return None
    return Row(int(words[0]), (rates[0], rates[1]), (checks[0], checks[1]))


def _number(word: str) -> float | None:
    return float(word) if _NUMBER.fullmatch(word) else None


def _dotted(code: int) -> str:
    """As NCCL_VERSION_CODE has been since 2.9."""
    return f"{code // 10000}.{code // 100 % 100}.{code % 100}"
