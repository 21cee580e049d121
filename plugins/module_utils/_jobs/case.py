"""Gather a job's evidence from files of any kind: logs, dumps, stacks, snapshots and verdicts."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from .._core.errors import FleetError
from .._core.names import natural_key
from .._core.saved_text import SavedText
from .._core.sizes import SizeLimit
from .hang import recorder, stacks
from .hang.recorder import Dump
from .hang.stacks import Stack
from .hosts.snapshot import KIND, RankProcess, Snapshot, is_snapshot, read_snapshot
from .logs.job_log import JobLog
from .logs.reading import LogReader
from .speed.formats import StepFormat

_DUMP = SizeLimit(2**26, "If it is a dump, give the Flight Recorder a smaller buffer.")
_LENGTH_OF_THE_HEAD = 2**16
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_NAMES_OF_OURS = re.compile(r'"(?:pg_config|comm_lib_version|entries|thread_id|findings|kind|suspect_ranks)"')
_RANK_IN_NAME = re.compile(r"rank[_=-]?(\d{1,7})")
_NUMBER_AT_THE_END = re.compile(r"(\d{1,7})(?:\.[a-z]+)*$")
# A job's directory also holds its code, its data and its checkpoints.
_NO_EVIDENCE = re.compile(
    r"\.(?:py|pyc|ipynb|sh|sbatch|slurm|md|rst|ya?ml|toml|c|cc|cpp|cu|h|pt|pth|bin|idx|ckpt|distcp|safetensors|np[yz]"
    r"|parquet|arrow|jsonl|csv|tar|zip|so|png|jpg|wandb|sqsh|sif)$|tfevents|^\.|^__pycache__$|^core(?:\.\d+)?$"
)


@dataclass
class Case:
    step_format: StepFormat | None = None
    log: JobLog = field(default_factory=JobLog)
    dumps: dict[int, Dump] = field(default_factory=dict)
    stacks: dict[int, Stack] = field(default_factory=dict)
    processes: dict[int, RankProcess] = field(default_factory=dict)
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)

    def add_path(self, path: Path) -> None:
        if not path.is_dir():
            self.add_file(SavedText(path))
            return
        files = list(_files_under(path, self.gaps))
        for file in files:
            self.add_file(SavedText(file))
        if not files:
            self.gaps.append(f"{path}: It holds no logs or dumps.")

    def add_file(self, saved: SavedText, host: str | None = None) -> None:
        with self._noting_gaps(saved.name):
            if (pickled := _if_pickled(saved.path)) is not None:
                self._add_document(recorder.unpickled(pickled), saved.name)
            else:
                self._add_text(saved, host)

    def add_snapshot(self, document: Mapping[str, Any], name: str) -> None:
        with self._noting_gaps(name):
            snapshot = read_snapshot(document)
            if earlier := self.snapshots.get(snapshot.host):
                # A host's verdict, and its snapshot.
                snapshot, other = sorted((snapshot, earlier), key=lambda each: each.taken_at, reverse=True)
                snapshot.findings += [finding for finding in other.findings if finding not in snapshot.findings]
            self.snapshots[snapshot.host] = snapshot
            self.gaps += [f"{snapshot.host}: {gap}" for gap in snapshot.gaps]
            for process in snapshot.processes:
                self.processes[process.rank] = process
                if process.frames:
                    self.stacks[process.rank] = stacks.from_frames(process.frames)
            self._add_files_of(snapshot)

    def _add_files_of(self, snapshot: Snapshot) -> None:
        while snapshot.files:
            path = next(iter(snapshot.files))
            with tempfile.NamedTemporaryFile(prefix="gpufleet-") as copy:
                try:
                    packed = base64.b64decode(snapshot.files.pop(path))
                    copy.write(zlib.decompressobj().decompress(packed, _DUMP.most_bytes))
                except (ValueError, zlib.error):
                    raise FleetError(f"Its copy of {path} is damaged.") from None
                copy.flush()
                self.add_file(SavedText(Path(copy.name), f"{snapshot.host}:{path}"), snapshot.host)

    def _add_text(self, saved: SavedText, host: str | None) -> None:
        blocks = saved.blocks()
        first = next(blocks, "")
        head = first[:_LENGTH_OF_THE_HEAD]
        if stacks.is_text_dump(head):
            self._add_stack(saved.name, stacks.from_text(saved.whole()))
        elif _JSON.match(head) and _NAMES_OF_OURS.search(head) and not re.search(r'\}\n\{"', head):
            # A snapshot is our own, and as large as the files that it was asked to take.
            text = "".join(saved.pieces()) if f'"{KIND}"' in head else _DUMP.joined(saved.pieces())
            try:
                document = json.loads(text)
            except (ValueError, RecursionError):
                raise FleetError("It is JSON that is damaged or cut off.") from None
            self._add_document(document, saved.name)
        else:
            LogReader(self.log, saved.name, self.step_format, host).read(chain([first], blocks))

    def _add_document(self, document: Any, name: str) -> None:
        if recorder.is_dump(document):
            rank, dump = _rank_in(name, _NUMBER_AT_THE_END), recorder.read_dump(document)
            # One taken during the hang and one written at the exit end alike, and only the first shows the wait.
            if rank not in self.dumps or _recency(dump) > _recency(self.dumps[rank]):
                self.dumps[rank] = dump
        elif stacks.is_json_dump(document):
            self._add_stack(name, stacks.from_json(document))
        elif is_snapshot(document):
            self.add_snapshot(document, name)
        elif not (isinstance(document, dict) and "suspect_ranks" in document):
            raise FleetError("It is neither a Flight Recorder dump, py-spy's output, a snapshot nor a verdict.")

    def _add_stack(self, name: str, stack: Stack) -> None:
        self.stacks[_rank_in(name, _RANK_IN_NAME)] = stack

    @contextlib.contextmanager
    def _noting_gaps(self, name: str) -> Iterator[None]:
        try:
            yield
        except FleetError as error:
            self.gaps.append(f"{name}: {error}")


def _files_under(directory: Path, gaps: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        gaps.append(f"{error.filename}: It cannot be read: {error.strerror}.")

    for parent, directories, names in os.walk(directory, onerror=note):
        directories[:] = sorted((name for name in directories if not _NO_EVIDENCE.search(name)), key=natural_key)
        paths = (Path(parent, name) for name in sorted(names, key=natural_key) if not _NO_EVIDENCE.search(name))
        yield from filter(Path.is_file, paths)


def _if_pickled(path: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise FleetError("It is a pipe, a device or a socket, which may never end. Save its output first.")
        with path.open("rb") as file:
            if not _PICKLE.match(file.peek(2)):
                return None
            _DUMP.check(path.stat().st_size, "It is a pickle that")
            return file.read()
    except OSError as error:
        raise FleetError(f"It cannot be read: {error.strerror}.") from None


def _rank_in(name: str, pattern: re.Pattern[str]) -> int:
    found = _RANK_IN_NAME.findall(Path(name).name) or pattern.findall(name)
    if not found:
        raise FleetError("Its name does not tell its rank. Put `rank_N` into it.")
    return int(found[-1])


def _recency(dump: Dump) -> tuple[float, int]:
    return dump.newest, sum(last.is_pending for last in dump.last.values())
