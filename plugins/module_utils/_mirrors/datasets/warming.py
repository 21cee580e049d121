"""Read a dataset through the file mirror once, which caches it and yields its manifest."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection
from typing import Any
from urllib.parse import quote

from ..._core.checksum_lists import parse_checksums
from ..._core.deadline import Deadline
from ..._core.errors import FleetError, did_you_mean
from ..._core.http import NoAnswerError
from ..downloads import Piece, Request, read_through
from ..files.buckets import rclone_for, refuse_unless_made
from ..files.places import OWN_BUCKET, Bucket, MirrorSettings
from ..files.rclone import RcloneError, Stamp
from ..files.weed import is_full, tell_shell, wait_for_own_filer
from . import manifest
from .manifest import Entry, Files
from .patience import Patience
from .progress import Meter, Report

_CHECKSUMS = "SHA256SUMS"
_TRIES = 4
_OBJECTS_AT_ONCE = 8
_SECONDS_BETWEEN_NOTES = 60


@dataclass
class Warming:
    mirror: MirrorSettings
    source: str
    """A bucket of the mirror, and perhaps a prefix."""
    deadline: Deadline
    report: Report
    bucket: Bucket = field(init=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(?:s3://)?[\w.-]+(?:/[\w=+-][\w.=+-]*)*/?", self.source):
            raise FleetError(f"{self.source!r} is not a bucket and a prefix, of letters, digits and . _ = + -.")
        self.source = self.source.removeprefix("s3://").rstrip("/")
        name, buckets = self.source.partition("/")[0], {bucket.name: bucket for bucket in self.mirror.buckets}
        if name not in buckets:
            raise FleetError(f"The mirror has no bucket {name}.{did_you_mean(name, buckets)} See file_mirror_buckets.")
        self.bucket = buckets[name]
        self._rclone = rclone_for(self.mirror, self.deadline, self.bucket)
        self._notes = f"mirror:{OWN_BUCKET}/sources/{hashlib.sha256(self.source.encode()).hexdigest()}.json"

    def run(self, only_looks: bool = False) -> dict[str, Any]:
        refuse_unless_made(self._rclone, self.bucket)
        notes = self._rclone.read(self._notes, manifest.VERSION)
        try:
            listed = self._list()
        except RcloneError as error:
            return self._as_last_time(notes, error)
        known = {path: each[2] for path, each in notes.get("read", {}).items() if listed.get(path) == tuple(each[:2])}
        is_unchanged = known.keys() == listed.keys() == notes.get("read", {}).keys() and bool(notes.get("manifest"))
        result = {"changed": not is_unchanged, "files": len(listed), "size": sum(each.size for each in listed.values())}
        if only_looks:
            return {**result, "manifest": notes["manifest"] if is_unchanged else None}
        wait_for_own_filer(self.mirror, self.deadline)
        if not self.bucket.write_back:
            self._learn_the_names()
        files = self._read_all(listed, known)
        self._compare_with_own_checksums(files)
        digest = manifest.digest_of(files)
        self._rclone.write(manifest.place_of(digest), manifest.VERSION, {"source": self.source, "files": files})
        self._note(listed, known, digest)
        return {**result, "manifest": digest}

    def _list(self) -> dict[str, Stamp]:
        """The mirror goes on listing what was deleted upstream."""
        self.report("listing")
        upstream = f"upstream:{self.bucket.upstream}{self.source.removeprefix(self.bucket.name)}"
        place = f"mirror:{self.source}" if self.bucket.write_back else upstream
        listed = Patience(_TRIES // 2, self.deadline).insist(lambda: self._rclone.listing(place))
        if not listed:
            raise FleetError(f"{self.source} has no objects.")
        manifest.refuse_odd_names(list(listed))
        return listed

    def _as_last_time(self, notes: Mapping[str, Any], error: RcloneError) -> dict[str, Any]:
        problem = f"{self.bucket.origin} cannot be listed. {error}"
        if not notes.get("manifest") or not error.is_silence:
            raise FleetError(problem)
        size = sum(each[0] for each in notes["read"].values())
        notice = f"{problem} The dataset is taken as it was when it was last warmed."
        return {
            "changed": False,
            "files": len(notes["read"]),
            "size": size,
            "manifest": notes["manifest"],
            "notice": notice,
        }

    def _learn_the_names(self) -> None:
        command = f"remote.meta.sync -dir=/buckets/{self.source}"
        try:
            Patience(_TRIES, self.deadline).insist(lambda: tell_shell(self.mirror, command, self.deadline))
        except FleetError as error:
            raise FleetError(f"The mirror cannot list {self.source} upstream: {error}") from None

    def _read_all(self, listed: Mapping[str, Stamp], known: dict[str, str]) -> Files:
        """Add to `known`, and note it now and then, so that a run that is killed has not read in vain."""
        meter = Meter("warming", sum(stamp.size for stamp in listed.values()), self.report)
        paths, next_note = sorted(listed), Deadline(_SECONDS_BETWEEN_NOTES)
        pool = ThreadPoolExecutor(_OBJECTS_AT_ONCE)
        try:
            checksums = pool.map(lambda path: self._warm(path, listed[path].size, known.get(path)), paths)
            for path, checksum in zip(paths, checksums):
                known[path] = checksum
                meter.add(listed[path].size)
                if next_note.expired:
                    self._note(listed, known, None)
                    next_note = Deadline(_SECONDS_BETWEEN_NOTES)
        finally:
            pool.shutdown(cancel_futures=True)
        return {path: Entry(listed[path].size, known[path]) for path in paths}

    def _warm(self, path: str, size: int, checksum: str | None) -> str:
        # If it has been evicted, the mirror fetches all of it for one byte.
        piece = self._get(path, {"Range": "bytes=0-0"} if checksum and size else {})
        if not checksum and piece.size != size:
            raise FleetError(f"{path} has {piece.size} bytes, and was listed with {size}. Is it being written?")
        return checksum or piece.digest.removeprefix("sha256:")

    def _get(self, path: str, headers: Mapping[str, str]) -> Piece:
        request = Request("GET", quote(f"/buckets/{self.source}/{path}"), headers)
        patience = Patience(_TRIES, self.deadline)
        while True:
            try:
                piece = read_through(HTTPConnection(self.mirror.filer), request, self.deadline, "gpufleet-files-filer")
                if piece.is_there:
                    return piece
                problem = _in_words(piece)
            except NoAnswerError as error:
                problem = str(error)
            if is_full(self.mirror, self.bucket.name):
                raise FleetError("The mirror is full. Evict a dataset, free its disks, or raise file_mirror_max_size.")
            if not patience.waits(problem):
                raise FleetError(f"{self.source}/{path} cannot be warmed. {problem}")

    def _compare_with_own_checksums(self, files: Files) -> None:
        if _CHECKSUMS not in files:
            return
        place = f"{self.source}/{_CHECKSUMS}"
        for path, checksum in parse_checksums(self._rclone.text(f"mirror:{place}"), place).items():
            if path not in files:
                raise FleetError(f"{self.source} lacks {path}, which its {_CHECKSUMS} lists.")
            if files[path].sha256 != checksum:
                raise FleetError(f"{self.source}/{path} does not match its checksum in {_CHECKSUMS}.")

    def _note(self, listed: Mapping[str, Stamp], known: Mapping[str, str], digest: str | None) -> None:
        read = {path: [*listed[path], checksum] for path, checksum in known.items()}
        self._rclone.write(self._notes, manifest.VERSION, {"source": self.source, "read": read, "manifest": digest})


def _in_words(piece: Piece) -> str:
    said = " ".join(piece.start.decode(errors="replace").split())
    if piece.status == HTTPStatus.NOT_FOUND or "NoSuchKey" in said:
        return "It is missing upstream."
    return f"The mirror answers {piece.status}: {said[:300]}"
