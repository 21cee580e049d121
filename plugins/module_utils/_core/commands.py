"""Run a program under a deadline."""

from __future__ import annotations

import contextlib
import os
import selectors
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .deadline import Deadline
from .errors import FleetError
from .sizes import in_units

MOST_OUTPUT = 256 * 2**20
MOST_OF_A_LISTING = 4 * 2**30
"""For every route of a fabric, or every file of a dataset."""
# A login over SSH does not always have these on its path.
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SECONDS_TO_START = 1
_SECONDS_TO_DIE = 1
_SECONDS_OF_QUIET = 1
_LINES_OF_ERROR = 6
_BYTES_AT_ONCE = 65536
_running: set[subprocess.Popen[bytes]] = set()
_starting: set[threading.Event] = set()
# A fork must not kill its parent's tools, or days later whatever has their ids.
os.register_at_fork(after_in_child=_running.clear)
os.register_at_fork(after_in_child=_starting.clear)


class CommandNotFoundError(FleetError):
    pass


class CommandTimeoutError(FleetError):
    pass


class TooMuchOutputError(FleetError):
    pass


@dataclass(frozen=True)
class Completed:
    argv: tuple[str, ...]
    status: int
    stdout: str = ""
    stderr: str = ""

    @property
    def complaint(self) -> str:
        """The end of what the program said, on one line. Some, like nvidia-smi, complain on stdout."""
        lines = [line.strip() for line in (self.stderr.strip() or self.stdout).splitlines() if line.strip()]
        return " ".join(lines[-_LINES_OF_ERROR:])

    @property
    def failure(self) -> str:
        return f"`{' '.join(self.argv)}` exited with {self.status}: {self.complaint}"

    def checked(self) -> Completed:
        if self.status != 0:
            raise FleetError(self.failure)
        return self


def _search_path() -> str:
    return os.pathsep.join(filter(None, [os.environ.get("PATH"), _SYSTEM_PATH]))


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    return {**os.environ, "PATH": _search_path(), "LC_ALL": "C", **(extra or {})}


def find_program(name: str) -> str | None:
    return shutil.which(name, path=_search_path())


def start(
    argv: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = (), has_input: bool = False
) -> subprocess.Popen[bytes]:
    """In a group of its own, which `kill_running` finds however soon the end comes."""
    with _interruptions_postponed(), _announced_start():
        process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,
            pass_fds=pass_fds,
        )
        _running.add(process)
    return process


def run(
    argv: Sequence[str],
    timeout: float,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
    stdin: bytes = b"",
    most_bytes: int = MOST_OUTPUT,
) -> Completed:
    """Run `argv` without a shell. At the deadline, or once it has said more than `most_bytes`, kill its group."""
    try:
        process = start(argv, environment(env), pass_fds, has_input=bool(stdin))
    except FileNotFoundError:
        raise CommandNotFoundError(f"{argv[0]} is not installed.") from None
    except OSError as error:
        raise FleetError(f"{argv[0]} cannot be started: {error.strerror}.") from None

    deadline = Deadline(timeout)
    try:
        stdout, stderr = _exchange(process, stdin, deadline, most_bytes)
        return Completed(tuple(argv), process.wait(deadline.remaining), as_text(stdout), as_text(stderr))
    except subprocess.TimeoutExpired:
        _kill(process)
        raise CommandTimeoutError(f"{argv[0]} did not answer within {timeout:g} s.") from None
    except TooMuchOutputError:
        _kill(process)
        raise TooMuchOutputError(
            f"{argv[0]} printed more than the limit of {in_units(most_bytes)}. Run it by hand to see why."
        ) from None
    finally:
        if process.returncode is not None:
            _running.discard(process)
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            stream.close()


def kill_running() -> None:
    """For a program that ends before its tools: nobody would keep their deadlines, and Ctrl-C misses them."""
    deadline = Deadline(_SECONDS_TO_START)
    for started in _starting.copy():
        started.wait(deadline.remaining)
    for process in _running.copy():
        kill_group(process)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        _signal_group(process)


@contextlib.contextmanager
def _announced_start() -> Iterator[None]:
    started = threading.Event()
    _starting.add(started)
    try:
        yield
    finally:
        started.set()
        _starting.discard(started)


@contextlib.contextmanager
def _interruptions_postponed() -> Iterator[None]:
    """An exception inside `Popen` would lose the child's id. A signal mask will not do, as the child inherits it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handled = [number for number in (signal.SIGINT, signal.SIGTERM) if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in handled}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _signal_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _exchange(process: subprocess.Popen[bytes], stdin: bytes, deadline: Deadline, most_bytes: int) -> list[bytearray]:
    """Return stdout and stderr once there is no more of them. `Popen.communicate` would read without a bound."""
    received = {stream.fileno(): bytearray() for stream in (process.stdout, process.stderr) if stream}
    unsent = memoryview(stdin)
    with selectors.PollSelector() as selector:
        for descriptor in received:
            selector.register(descriptor, selectors.EVENT_READ)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            selector.register(process.stdin, selectors.EVENT_WRITE)
        for key in _ready_pipes(selector, process, deadline):
            if key.fileobj is process.stdin:
                unsent = _send(key.fd, unsent)
                if not unsent:
                    selector.unregister(key.fd)
                    process.stdin.close()
            elif chunk := os.read(key.fd, _BYTES_AT_ONCE):
                received[key.fd] += chunk
            else:
                selector.unregister(key.fd)
            if sum(map(len, received.values())) > most_bytes:
                raise TooMuchOutputError
    return list(received.values())


def _ready_pipes(
    selector: selectors.BaseSelector, process: subprocess.Popen[bytes], deadline: Deadline
) -> Iterator[selectors.SelectorKey]:
    while selector.get_map():
        if deadline.expired:
            raise subprocess.TimeoutExpired(process.args, deadline.seconds)
        ready = selector.select(min(deadline.remaining, _SECONDS_OF_QUIET))
        if not ready and process.poll() is not None and not selector.select(0):
            # It has answered. What holds its pipes open is a child that it left behind.
            _signal_group(process)
            return
        yield from (key for key, _ in ready)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    """Return what is left. A program need not read its input."""
    try:
        return unsent[os.write(descriptor, unsent) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]


def as_text(output: bytearray) -> str:
    return output.decode("utf-8", "replace").replace("\r\n", "\n").replace("\r", "\n")


def _kill(process: subprocess.Popen[bytes]) -> None:
    kill_group(process)
    # A process that is stuck inside a driver ignores even SIGKILL, so it is left behind. The pipes close only
    # when the children have gone too.
    with contextlib.suppress(subprocess.TimeoutExpired):
        if process.stdin:
            process.stdin.close()
            process.stdin = None
        process.communicate(timeout=_SECONDS_TO_DIE)
