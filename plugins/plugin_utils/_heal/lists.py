"""Keep the lists of usable and healthy hosts current while hosts are taken out and returned."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from ...module_utils._core.findings import Verdict
from .._report.files import PARTIAL, write_files
from .._report.lists import list_files, lists_of, read_lists


def refresh(directory: Path, verdicts: Mapping[str, Verdict], out: Collection[str], is_partial: bool) -> None:
    """Unlike a sweep, a pass over a part of the fleet also corrects its own hosts in the fleet's lists."""
    own = lists_of({name: verdict for name, verdict in verdicts.items() if name not in out})
    _write(directory / PARTIAL if is_partial else directory, own)
    if is_partial:
        fleet = read_lists(directory)
        _write(directory, {kind: names.difference(verdicts, out) | own[kind] for kind, names in fleet.items()})


def amend(directory: Path, returned: Mapping[str, Verdict], out: Collection[str], is_partial: bool) -> None:
    """Later in a pass. Every other host stays as it is listed, since another sweep may have seen it since."""
    admitted = lists_of(returned)
    for place in (directory, directory / PARTIAL) if is_partial else (directory,):
        _write(place, {kind: (names | admitted[kind]).difference(out) for kind, names in read_lists(place).items()})


def withdraw(directory: Path, names: Collection[str]) -> None:
    _write(directory, {kind: listed.difference(names) for kind, listed in read_lists(directory).items()})


def _write(directory: Path, lists: Mapping[str, set[str]]) -> None:
    if lists != read_lists(directory):
        write_files(list_files(lists), directory)
