"""Take a snapshot of a job on this host. It changes nothing, and stops no process."""

from __future__ import annotations

import base64
import contextlib
import glob
import os
import socket
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._core import commands
from ..._core.errors import FleetError
from ..._core.fanout import fan_out
from ..._core.sizes import SizeLimit, TooLargeError
from . import probe, setup
from .looking import Look, look_at
from .processes import Process, Ranks, find_ranks, processes
from .snapshot import RankProcess, Snapshot

_SECONDS_FOR_THE_JOURNAL = 20
_END_OF_A_LOG = 2**18
_DUMP = SizeLimit(2**24, "Copy it, and give it to `gpufleet diagnose`.")
_MOST_OF_THE_JOURNAL = 2**24
_MOST_FILES = 64
_RANKS_AT_ONCE = 16


@dataclass(frozen=True)
class Request:
    job: str | None = None
    files: Sequence[str] = ()
    """Patterns of this host's own logs and dumps."""
    code: Sequence[str] = ()
    image: str | None = None
    python: str | None = None
    minutes: float = 60
    """How far back a kill for memory counts."""
    pause: float = 2
    """Seconds between the two looks that tell a moving rank from a hung one."""
    py_spy: str = "py-spy"


def take_snapshot(request: Request, candidates: Iterable[Process] | None = None) -> Snapshot:
    snapshot = Snapshot(socket.gethostname().split(".")[0], round(time.time(), 3), setup=setup.of_host())
    try:
        ranks = find_ranks(list(processes() if candidates is None else candidates), request.job)
    except FleetError as error:
        ranks = Ranks({})
        snapshot.gaps.append(str(error))
    if ranks.processes:
        _add_ranks(snapshot, ranks, request)
    for path in request.code:
        snapshot.setup.update(setup.of_code(Path(path)))
    if request.image:
        snapshot.setup.update(setup.of_image(request.image))
    if request.python:
        snapshot.setup.update(setup.of_python(Path(request.python)) or {"Python packages": "missing"})
    snapshot.memory_kills = _memory_kills(request.minutes)
    _add_files(snapshot, request.files)
    return snapshot


def packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def _add_ranks(snapshot: Snapshot, ranks: Ranks, request: Request) -> None:
    def look() -> dict[str, Look]:
        numbered = {str(rank): (process, rank) for rank, process in ranks.processes.items()}
        return fan_out(numbered, lambda each: look_at(*each, request.py_spy), _RANKS_AT_ONCE).results

    earlier = look()
    time.sleep(request.pause)
    for name, later in look().items():
        rank, before = int(name), earlier.get(name, later)
        process = ranks.processes[rank]
        is_moving = _has_moved(before, later)
        frames = list(map(list, later.stack.frames)) if later.stack else []
        snapshot.processes.append(RankProcess(rank, process.pid, later.state, process.wchan, is_moving, frames))
        if later.dump:
            snapshot.files[probe.DUMP.format(rank)] = packed(later.dump)
        if later.gap and later.gap not in snapshot.gaps:
            snapshot.gaps.append(later.gap)
    snapshot.world_size = ranks.world_size
    snapshot.setup.update(setup.of_process(ranks.processes[min(ranks.processes)]))


def _has_moved(before: Look, after: Look) -> bool:
    """Running and sleeping take turns in a rank that polls, so they count as one state."""
    states = {"S" if look.state == "R" else look.state for look in (before, after)}
    places = {look.stack.place for look in (before, after) if look.stack}
    dumps = {look.dump for look in (before, after) if look.dump}
    return len(states) > 1 or len(places) > 1 or len(dumps) > 1


def _memory_kills(minutes: float) -> list[str]:
    """An ordinary user may get none, for lack of the right to read them."""
    argv = ["journalctl", "-k", "--quiet", "--no-pager", "--output=cat", f"--since=@{time.time() - minutes * 60:.0f}"]
    with contextlib.suppress(FleetError):
        said = commands.run(argv, _SECONDS_FOR_THE_JOURNAL, most_bytes=_MOST_OF_THE_JOURNAL).stdout
        return [line[:200] for line in said.splitlines() if "of memory: Killed process" in line][-3:]
    return []


def _add_files(snapshot: Snapshot, patterns: Sequence[str]) -> None:
    for pattern in patterns:
        paths = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))  # noqa: PTH207
        if not paths or len(paths) > _MOST_FILES:
            snapshot.gaps.append(f"{pattern} matches {len(paths)} files, and {_MOST_FILES} are read at most.")
        for path in paths[-_MOST_FILES:]:
            try:
                snapshot.files[path] = packed(_end_of(Path(path)))
            except TooLargeError as error:
                snapshot.gaps.append(str(error))
            except OSError as error:
                snapshot.gaps.append(f"{path} cannot be read: {error.strerror}.")


def _end_of(path: Path) -> bytes:
    """A dump is of use only when whole."""
    with path.open("rb") as file:
        if file.peek(2).startswith((b"\x80", b'{"', b"[", b"\x1f\x8b")) and path.suffix not in (".log", ".out", ".err"):
            return _DUMP.read(file.read, str(path))
        file.seek(max(0, path.stat().st_size - _END_OF_A_LOG))
        return file.read(_END_OF_A_LOG)
