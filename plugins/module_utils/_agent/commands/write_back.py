"""`gpufleet write-back`"""

from __future__ import annotations

import contextlib
import time
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from posixpath import dirname

from ..._core.deadline import Deadline
from ..._core.durations import HOUR
from ..._core.errors import FleetError
from ..._core.files import write_atomically
from ..._core.prometheus import TEXTFILE_DIRECTORY, metric
from ..._mirrors.files.buckets import rclone_for, refuse_unless_made
from ..._mirrors.files.places import Bucket, MirrorSettings, list_of_safe
from ..._mirrors.files.weed import leads
from ..._mirrors.files.write_back import Standing, WriteBack
from ..._node.locks import take_lock
from ..._node.system import System
from ..outcome import Outcome
from ..terminal import Style

_VERSION = 1
_LOCK = "/run/gpufleet-write-back.lock"
_METRICS = f"{TEXTFILE_DIRECTORY}/gpufleet-write-back.prom"
_SECONDS_FOR_A_BUCKET = 12 * HOUR
_NOT_ALL_IS_SAFE = 1
_DIRECTORIES_NAMED = 5


def run(arguments: Namespace, system: System, style: Style) -> Outcome:
    mirror = MirrorSettings.of_this_host(system.root)
    if arguments.on_leader and not leads(mirror):
        system.path(_METRICS).unlink(missing_ok=True)
        return Outcome()
    began = time.time()
    buckets = [bucket for bucket in mirror.buckets if bucket.write_back]
    with system.path(_LOCK).open("w") as lock:
        if not arguments.status and not take_lock(lock.fileno(), HOUR):
            raise FleetError("Another write-back has been running for an hour. See `gpufleet write-back --status`.")
        standings = {bucket.name: _standing_of(mirror, bucket, arguments.status) for bucket in buckets}
    if arguments.on_leader:
        _export(system.path(_METRICS), standings, began)
    document = {
        name: {"safe": len(each.safe), "waiting": each.waiting, "sent": each.sent, "trouble": each.trouble}
        for name, each in standings.items()
    }
    is_safe = not any(each.waiting or each.trouble for each in standings.values())
    # The timer's log has a line only where something happened.
    worth_a_line = {name: each for name, each in standings.items() if not arguments.on_leader or _has_news(each)}
    lines = style.table([(name, _in_words(each)) for name, each in worth_a_line.items()], margin="")
    if not buckets and not arguments.on_leader:
        lines = ["No bucket has write_back."]
    return Outcome(0 if is_safe else _NOT_ALL_IS_SAFE, lines, {"version": _VERSION, "buckets": document})


def _standing_of(mirror: MirrorSettings, bucket: Bucket, only_looks: bool) -> Standing:
    write_back = WriteBack(
        rclone_for(mirror, Deadline(_SECONDS_FOR_A_BUCKET), bucket),
        source=f"mirror:{bucket.name}",
        target=f"upstream:{bucket.upstream}",
        book=f"mirror:{list_of_safe(bucket.name)}",
        by_bytes=mirror.verify == "bytes",
        more_markers=mirror.markers,
    )
    try:
        refuse_unless_made(write_back.rclone, bucket)
        return write_back.standing() if only_looks else write_back.run()
    except FleetError as error:
        return Standing({}, [], trouble=f"The mirror cannot be used. {error}")


def _export(path: Path, standings: Mapping[str, Standing], began: float) -> None:
    safe_until = [({"bucket": name}, _safe_until(each, began)) for name, each in standings.items()]
    waiting = [({"bucket": name}, len(each.waiting)) for name, each in standings.items()]
    text = metric(
        "write_back_safe_until_timestamp_seconds", "All that is older is safe upstream. 0 if unknown.", safe_until
    ) + metric("write_back_waiting_files", "Files that are not safe upstream yet.", waiting)
    if path.parent.is_dir():
        with contextlib.suppress(OSError):
            write_atomically(path, text.encode())


def _safe_until(standing: Standing, began: float) -> float:
    if standing.oldest_waiting:
        return standing.oldest_waiting.unix_time
    return 0 if standing.trouble else began


def _has_news(standing: Standing) -> bool:
    return bool(standing.sent or standing.waiting or standing.trouble)


def _in_words(standing: Standing) -> str:
    words = f"Safe upstream: {len(standing.safe)}{f', {len(standing.sent)} of them new' if standing.sent else ''}."
    if standing.waiting:
        places = sorted({f"{dirname(path)}/" if "/" in path else path for path in standing.waiting})
        more = ", ..." if len(places) > _DIRECTORIES_NAMED else ""
        words += f" Not safe yet: {len(standing.waiting)}, in {', '.join(places[:_DIRECTORIES_NAMED])}{more}."
    if standing.trouble:
        return f"{words} {standing.trouble}" if standing.safe or standing.waiting else standing.trouble
    return words
