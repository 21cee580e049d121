"""Get files from whichever mirror host answers, and keep only those that match their checksums."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import FleetError
from ..._core.fanout import fan_out
from ..._core.files import sha256_of
from ..files.rclone import Rclone, RcloneError
from . import manifest
from .manifest import Files
from .patience import Patience
from .progress import Meter, Report

_FILES_AT_ONCE = 8
_FILES_IN_A_BATCH = 2000
_BYTES_IN_A_BATCH = 16 << 30
_TRIES_FOR_EACH_MIRROR = 2
_WHILE_NOTHING_ARRIVES = "--timeout=1m"
"""The dataset is warm, so a host that says nothing for so long has died."""


def intact(directory: Path, files: Files, meter: Meter | None = None) -> Files:
    """Those that are there and match, and are on the disk. rclone would pass one whose size and time are right."""

    def matches(path: str) -> bool:
        file, entry = directory / path, files[path]
        is_intact = has_size(file, entry.size) and sha256_of(file) == entry.sha256
        if is_intact:
            with file.open("rb") as opened:
                os.fsync(opened.fileno())
        if meter:
            meter.add(entry.size)
        return is_intact

    results = fan_out({path: path for path in files}, matches, _FILES_AT_ONCE).results
    return {path: entry for path, entry in files.items() if results.get(path)}


def has_size(file: Path, size: int) -> bool:
    return file.is_file() and file.stat().st_size == size


@dataclass
class Fetcher:
    mirrors: list[Rclone]
    """Each has the account `mirror`, at another host. The one that answered last comes first."""
    rate: int | None = None
    """Bytes a second."""

    def manifest(self, digest: str) -> tuple[str, Files]:
        """Return the source and its files."""
        self._pass_over_the_silent()
        patience = self._patience()
        while True:
            try:
                stored = self.mirrors[0].read(manifest.place_of(digest), manifest.VERSION)
                break
            except RcloneError as error:
                self._turn(patience, error)
        files = manifest.files_from(stored.get("files", {}))
        if manifest.digest_of(files) != digest:
            raise FleetError("The mirror has no such manifest, or a damaged one. Warm the dataset again.")
        return stored["source"], files

    def fetch(self, source: str, files: Files, directory: Path, report: Report) -> None:
        meter = Meter("copying", manifest.size_of(files), report)
        for batch in _batches(files):
            self._fetch_batch(f"mirror:{source}", batch, directory)
            meter.add(manifest.size_of(batch))

    def _fetch_batch(self, place: str, lacking: Files, directory: Path) -> None:
        patience = self._patience()
        while lacking:
            error = None
            try:
                self.mirrors[0].copy(place, str(directory), lacking, *self._options)
            except RcloneError as failure:
                error = failure
            arrived = intact(directory, lacking)
            lacking = {path: entry for path, entry in lacking.items() if path not in arrived}
            if lacking:
                error = error or _why_it_lacks(directory, min(lacking))
                for path in lacking:
                    (directory / path).unlink(missing_ok=True)
                patience = self._patience() if arrived else patience
                self._turn(patience, error)

    @property
    def _options(self) -> Sequence[str]:
        limit = [f"--bwlimit={max(1, self.rate // 1024)}k"] if self.rate else []
        return [f"--transfers={_FILES_AT_ONCE}", _WHILE_NOTHING_ARRIVES, *limit]

    def _patience(self) -> Patience:
        return Patience(_TRIES_FOR_EACH_MIRROR * len(self.mirrors), self.mirrors[0].deadline)

    def _turn(self, patience: Patience, error: RcloneError) -> None:
        if not patience.waits(str(error)):
            raise error
        self.mirrors.append(self.mirrors.pop(0))
        self._pass_over_the_silent()

    def _pass_over_the_silent(self) -> None:
        """rclone would take minutes to give up on one. If none answers, it is left to say why."""
        for _ in self.mirrors:
            if self.mirrors[0].reaches("mirror"):
                return
            self.mirrors.append(self.mirrors.pop(0))


def _why_it_lacks(directory: Path, path: str) -> RcloneError:
    if (directory / path).exists():
        return RcloneError(f"{path} arrives with another checksum than the manifest's. Has it changed since warming?")
    return RcloneError(f"{path} is missing on the mirror.")


def _batches(files: Files) -> Iterator[Files]:
    batch: Files = {}
    size = 0
    for path in sorted(files):
        batch[path] = files[path]
        size += files[path].size
        if len(batch) >= _FILES_IN_A_BATCH or (size >= _BYTES_IN_A_BATCH and len(batch) >= _FILES_AT_ONCE):
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
