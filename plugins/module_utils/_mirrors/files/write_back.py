"""Copy a bucket upstream, so that a checkpoint's marker never arrives there before all that it vouches for.

SeaweedFS's own continuous sync loses what is written during an outage, and passes deletions on.
"""

from __future__ import annotations

import itertools
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from posixpath import basename, dirname

from .rclone import Rclone, RcloneError, Stamp

VERSION = 1
_MARKERS = (
    (".metadata", "__*.metadata"),
    ("metadata.json", "trainer_state.json"),
    ("SHA256SUMS", "*.sha256"),
    ("_SUCCESS", "commit_success.txt"),
    ("latest_train_state.pt",),
    ("latest", "latest_checkpointed_iteration.txt"),
)
"""Within a directory, each row vouches for those above it."""
_BYSTANDERS = ("*.log", "*.out", "*.err", "*.tmp", "*tfevents*", "*.wandb")
"""They may never stop changing, and no marker vouches for them."""
_BYTES_IN_A_ROUND = 256 << 30
_SPEED = ("--transfers=8", "--s3-chunk-size=32M")


def _let_the_second_end() -> None:
    """S3's times are whole seconds. After this, a change to what was listed shows in its stamp."""
    time.sleep(1)


@dataclass
class Standing:
    safe: dict[str, Stamp]
    waiting: list[str]
    sent: list[str] = field(default_factory=list)
    trouble: str | None = None
    oldest_waiting: Stamp | None = None


@dataclass
class WriteBack:
    rclone: Rclone
    source: str
    target: str
    book: str
    """The place of the list of what was verified upstream."""
    by_bytes: bool = True
    more_markers: Sequence[str] = ()
    settle: Callable[[], None] = _let_the_second_end
    bytes_in_a_round: int = _BYTES_IN_A_ROUND

    def standing(self) -> Standing:
        return _standing(self._verified(), self.rclone.listing(self.source))

    def run(self) -> Standing:
        """A backlog goes in rounds, the oldest first, so that a timeout or a reboot loses one at most."""
        verified = self._verified()
        sent: set[str] = set()
        while True:
            standing, has_more = self._round(verified)
            has_gained = not standing.safe.items() <= verified.items()
            if standing.safe != verified:
                self.rclone.write(self.book, VERSION, {"safe": standing.safe})
            verified = standing.safe
            sent.update(standing.sent)
            if not (has_more and has_gained):
                return replace(standing, sent=sorted(sent))

    def _verified(self) -> dict[str, Stamp]:
        return {path: Stamp(*stamp) for path, stamp in self.rclone.read(self.book, VERSION).get("safe", {}).items()}

    def _round(self, verified: Mapping[str, Stamp]) -> tuple[Standing, bool]:
        first = self.rclone.listing(self.source)
        before = _standing(verified, first)
        if not before.waiting:
            return before, False
        try:
            self.rclone.knock(self.target)
            with tempfile.TemporaryDirectory() as copies:
                return self._send_some(before, first, copies)
        except RcloneError as error:
            return replace(before, trouble=str(error)), False

    def _send_some(self, before: Standing, first: Mapping[str, Stamp], copies: str) -> tuple[Standing, bool]:
        markers = [path for path in before.waiting if self._rank(path) is not None]
        troubles: list[str] = []
        # A marker is read before the data is listed, so the list has all that was written before it.
        self.settle()
        self.rclone.copy(self.source, copies, markers)
        listed = self.rclone.listing(self.source)
        data = [path for path in _standing(before.safe, listed).waiting if self._rank(path) is None]
        due = self._oldest(data, listed)
        self.settle()
        arrived = {path: listed[path] for path in self._send(self.source, due, troubles)}

        # Meanwhile the trainer may have saved again, or begun to prune.
        last = self.rclone.listing(self.source)
        unsafe = {path for path in data if path not in arrived or arrived[path] != last.get(path)}
        unsafe |= {path for path in markers if first[path] != listed.get(path)}
        unsafe |= set(before.waiting) - last.keys()
        unsafe = {path for path in unsafe if not _is_named(path, _BYSTANDERS)}
        for _, level in itertools.groupby(sorted(markers, key=self._turn), key=self._turn):
            paths, blocked = list(level), _directories_above(unsafe)
            sent = self._send(copies, [path for path in paths if dirname(path) not in blocked], troubles)
            arrived.update({path: first[path] for path in sent})
            unsafe |= set(paths) - sent
        after = _standing({**before.safe, **arrived}, last)
        return replace(after, sent=sorted(arrived), trouble=next(iter(troubles), None)), len(due) < len(data)

    def _oldest(self, paths: Collection[str], listed: Mapping[str, Stamp]) -> list[str]:
        in_order = sorted(paths, key=lambda path: (listed[path].changed_at, path))
        sizes_before = itertools.accumulate((listed[path].size for path in in_order), initial=0)
        return [path for path, size in zip(in_order, sizes_before) if size < self.bytes_in_a_round]

    def _send(self, source: str, paths: Collection[str], troubles: list[str]) -> set[str]:
        """Return those that were verified upstream."""
        if not paths:
            return set()
        try:
            self.rclone.copy(source, self.target, paths, *_SPEED)
        except RcloneError as error:
            troubles.append(str(error))
            # What an earlier save has left there may have the same size.
            if not self.by_bytes:
                return set()
        equal = self.rclone.equal(source, self.target, paths, self.by_bytes)
        if others := sorted(set(paths) - equal):
            troubles.append(f"{others[0]} was not found the same upstream as here.")
        return equal

    def _rank(self, path: str) -> int | None:
        """None for what is no marker."""
        return next((rank for rank, row in enumerate([*_MARKERS, self.more_markers]) if _is_named(path, row)), None)

    def _turn(self, marker: str) -> tuple[int, int]:
        return -_depth(marker), self._rank(marker) or 0


def _is_named(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(basename(path), pattern) for pattern in patterns)


def _standing(verified: Mapping[str, Stamp], listed: Mapping[str, Stamp]) -> Standing:
    safe = {path: stamp for path, stamp in listed.items() if verified.get(path) == stamp}
    waiting = sorted(listed.keys() - safe.keys())
    oldest = min((listed[path] for path in waiting), key=lambda stamp: stamp.changed_at, default=None)
    return Standing(safe, waiting, oldest_waiting=oldest)


def _depth(path: str) -> int:
    return path.count("/")


def _directories_above(paths: Collection[str]) -> set[str]:
    return {"/".join(path.split("/")[:length]) for path in paths for length in range(_depth(path) + 1)}
