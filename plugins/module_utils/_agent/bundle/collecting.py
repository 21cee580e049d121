"""Run the tools of a bundle. Unlike a check, a vendor can use the output of one that hung or said too much."""

from __future__ import annotations

import contextlib
import os
import selectors
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..._core.commands import environment, find_program, kill_group, start
from ..._core.deadline import Deadline
from ..._core.ends import Ends
from ..terminal import printable
from .contents import Item

BUG_REPORT = "nvidia-bug-report.sh"
MOST_BYTES = 16 * 2**20
_MOST_BYTES_OF_BUG_REPORT = 128 * 2**20
_MOST_BYTES_OF_ERROR = 2**12
_LONGEST_COMPLAINT = 300
_BYTES_AT_ONCE = 2**16


@dataclass(frozen=True)
class Collected:
    name: str
    content: bytes = b""
    flaw: str | None = None
    """Why it is missing, or may not be whole."""
    has_hung: bool = False
    command: str = ""


def collect(items: Sequence[Item], seconds: float) -> list[Collected]:
    """All at once. No tool outlives this, even after Ctrl-C, unless it cannot be killed."""
    deadline = Deadline(seconds)
    with contextlib.ExitStack() as running:
        pool = ThreadPoolExecutor(max_workers=len(items))
        # After Ctrl-C, a thread may still be reading from a process that is stuck in a driver.
        running.callback(pool.shutdown, wait=False)
        started = [(item, _start(item, running)) for item in items]
        futures = [pool.submit(_finish, item, process, deadline) for item, process in started]
        return [future.result() for future in futures]


def collect_bug_report(seconds: float, is_driver_hung: bool) -> Collected:
    name = "nvidia-bug-report.log"
    with contextlib.ExitStack() as stack:
        try:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpufleet-")))
        except OSError as error:
            return Collected(f"{name}.gz", flaw=f"There is no room for it: {error.strerror}. Set TMPDIR.")
        argv = (BUG_REPORT, "--output-file", str(directory / name), *["--safe-mode"] * is_driver_hung)
        (said,) = collect([Item(f"{name}.gz", argv)], seconds)
        # The script adds .gz where there is a gzip.
        written = next((path for path in (directory / f"{name}.gz", directory / name) if path.is_file()), None)
        if written is None:
            return replace(said, content=b"", flaw=said.flaw or f"{BUG_REPORT} wrote no file.")
        with written.open("rb") as file:
            content = file.read(_MOST_BYTES_OF_BUG_REPORT)
            cut = f"It was cut off at {_MOST_BYTES_OF_BUG_REPORT // 2**20} MiB." if file.read(1) else None
        return replace(said, name=written.name, content=content, flaw=said.flaw or cut)


def _start(item: Item, running: contextlib.ExitStack) -> subprocess.Popen[bytes] | str:
    """The process, or why there is none."""
    program = find_program(item.argv[0])
    if item.absent or program is None:
        return item.absent or f"{item.argv[0]} is not installed."
    try:
        process = start([program, *item.argv[1:]], environment())
    except OSError as error:
        return f"{item.argv[0]} cannot be started: {error.strerror}."
    running.callback(kill_group, process)
    return process


def _finish(item: Item, process: subprocess.Popen[bytes] | str, deadline: Deadline) -> Collected:
    if isinstance(process, str):
        return Collected(item.name, flaw=process)
    stdout, stderr = Ends(MOST_BYTES), Ends(_MOST_BYTES_OF_ERROR)
    status = _read_until_exit(process, stdout, stderr, deadline)
    text, said = item.scrub(stdout.content.decode(errors="replace")), stderr.content.decode(errors="replace")
    flaw = None
    if status is None:
        flaw = f"{item.argv[0]} did not finish within {deadline.seconds:g} s."
    elif status not in item.good_statuses:
        # Some, like nvidia-smi, complain on stdout.
        is_brief = len(text) <= _LONGEST_COMPLAINT
        complaint = printable(said or (text if is_brief else ""))[:_LONGEST_COMPLAINT]
        flaw = f"{item.argv[0]} exited with {status}" + (f": {complaint}" if complaint else ".")
    elif stdout.is_cut:
        flaw = f"It is over {MOST_BYTES // 2**20} MiB, so its middle was left out."
    elif not text:
        flaw = f"{item.argv[0]} printed nothing. {printable(said)[:_LONGEST_COMPLAINT]}".strip()
    return Collected(item.name, text.encode(), flaw, status is None, " ".join(item.argv))


def _read_until_exit(process: subprocess.Popen[bytes], stdout: Ends, stderr: Ends, deadline: Deadline) -> int | None:
    assert process.stdout is not None
    assert process.stderr is not None
    with process.stdout, process.stderr, selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map() and not deadline.expired:
            for key, _ in selector.select(deadline.remaining):
                if data := os.read(key.fd, _BYTES_AT_ONCE):
                    key.data.add(data)
                else:
                    selector.unregister(key.fileobj)
    try:
        return process.wait(deadline.remaining)
    except subprocess.TimeoutExpired:
        return None
