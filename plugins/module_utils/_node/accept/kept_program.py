"""One program under a keeper, and what it prints."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import selectors
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._core import commands
from ..._core.commands import CommandNotFoundError
from ..._core.deadline import Deadline
from ..._core.ends import Ends
from ..._core.errors import FleetError
from .keeping import start_keeper

SECONDS_TO_LEAVE = 10
# A driver takes its time to free the memory of eight full GPUs.
SECONDS_TO_DIE = 60
KEPT_OF_EACH_END = 8 * 2**20
"""Of more output than twice this, the middle is dropped."""

_SECONDS_TO_REPORT = 15
_BYTES_AT_ONCE = 65536


class Output:
    def __init__(self, on_line: Callable[[str], None] | None) -> None:
        self._on_line = on_line
        self._ends, self._line = Ends(2 * KEPT_OF_EACH_END), b""

    def add(self, chunk: bytes) -> None:
        """No bytes mean that there are no more."""
        self._ends.add(chunk)
        if self._on_line:
            *lines, rest = (self._line + (chunk or b"\n")).replace(b"\r", b"\n").split(b"\n")
            self._line = rest[-_BYTES_AT_ONCE:]
            for line in filter(None, lines):
                self._on_line(line.decode("utf-8", "replace"))

    @property
    def text(self) -> str:
        return commands.as_text(self._ends.content)


def ends_of(log: Path) -> str:
    """As much of a program's log as would be kept of its output."""
    output = Output(None)
    with log.open("rb") as file:
        output.add(file.read(KEPT_OF_EACH_END))
        # With one byte more than it keeps, it knows that the middle is missing.
        file.seek(max(file.tell(), log.stat().st_size - KEPT_OF_EACH_END - 1))
        output.add(file.read(KEPT_OF_EACH_END + 1))
    return output.text


class KeptProgram:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str] | None, inherited: Sequence[int]) -> None:
        self.argv = tuple(map(str, argv))
        self.stuck: list[str] = []
        """The processes that outlived SIGKILL."""
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            arguments = (theirs.fileno(), list(self.argv), commands.environment(env), SECONDS_TO_LEAVE, SECONDS_TO_DIE)
            call = f"keep(*json.loads({json.dumps(arguments)!r}))"
            self._keeper = start_keeper(call, (*inherited, theirs.fileno()), subprocess.PIPE)

    def end(self) -> None:
        """Any thread may call this."""
        with contextlib.suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)

    def follow(self, deadline: Deadline, stdout: Output, stderr: Output) -> int | None:
        """Return its exit status once nothing of it is left, or None if it had to be ended."""
        assert self._keeper.stdout
        assert self._keeper.stderr
        with self._lifeline, self._keeper.stdout, self._keeper.stderr:
            try:
                self._read(deadline, {self._keeper.stdout.fileno(): stdout, self._keeper.stderr.fileno(): stderr})
            finally:
                report = self._report()
        for output in (stdout, stderr):
            output.add(b"")
        if report.get("errno") == errno.ENOENT:
            raise CommandNotFoundError(f"{self.argv[0]} is not installed.")
        if "errno" in report:
            raise FleetError(f"{self.argv[0]} cannot be started: {os.strerror(report['errno'])}.")
        if not report:
            raise FleetError(f"The process that watches over {self.argv[0]} has failed. {stderr.text[-200:]}".strip())
        return report["status"] if report["has_finished"] else None

    def _read(self, deadline: Deadline, outputs: Mapping[int, Output]) -> None:
        """Until the keeper reports. A process that is stuck would hold the pipes open for ever."""
        last = Deadline(deadline.remaining + SECONDS_TO_LEAVE + SECONDS_TO_DIE)
        has_reported = False
        with selectors.PollSelector() as selector:
            for descriptor in (*outputs, self._lifeline.fileno()):
                selector.register(descriptor, selectors.EVENT_READ)
            while not last.expired:
                if deadline.expired:
                    self.end()
                ready = selector.select(0 if has_reported else min(deadline.remaining or last.remaining, 3600))
                if has_reported and not ready:
                    return
                for key, _ in ready:
                    chunk = os.read(key.fd, _BYTES_AT_ONCE) if key.fd in outputs else b""
                    if not chunk:
                        selector.unregister(key.fd)
                    if key.fd in outputs:
                        outputs[key.fd].add(chunk)
                    else:
                        has_reported = True

    def _report(self) -> dict[str, Any]:
        self.end()
        self._lifeline.settimeout(SECONDS_TO_LEAVE + SECONDS_TO_DIE + _SECONDS_TO_REPORT)
        report: dict[str, Any] = {}
        with contextlib.suppress(OSError, ValueError, subprocess.TimeoutExpired):
            report = json.loads(self._lifeline.recv(_BYTES_AT_ONCE) or "{}")
            self._keeper.wait(_SECONDS_TO_REPORT)
        self.stuck = report.get("stuck", [])
        return report
