"""Say at Ctrl-C what goes on. By then ansible-playbook no longer shows what a task displays."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

from ....module_utils._core.wording import counted
from .progress import clock_time
from .state import Node

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
HOW_TO_GO_ON = "Run accept.yml again to go on with the run, or with -e accept_stop=true to end it."


def what_goes_on(nodes: Collection[Node]) -> str:
    now, busy = time.time(), [node for node in nodes if node.may_be_held and node.outstanding]
    if not busy:
        return f"No test is running, and the nodes let go by themselves. {HOW_TO_GO_ON}"
    end = clock_time(max(now, *(node.usual_end for node in busy)), now)
    return (
        f"The tests that are queued go on until about {end}, on {counted(len(busy), 'host')}. Each lets go by itself a "
        f"little after its last. {HOW_TO_GO_ON}"
    )


@contextlib.contextmanager
def last_words(words: Callable[[], str]) -> Iterator[None]:
    """ansible-playbook passes the signal on, sends SIGTERM after it, and may be gone before we get a turn."""
    earlier = {number: signal.getsignal(number) for number in _SIGNALS}

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def speak(number: int, _: Any) -> None:
        for each in _SIGNALS:
            signal.signal(each, lambda *_: None)
        with contextlib.suppress(OSError):
            os.write(terminal, f"\n{words()}\n".encode())
        restore()
        signal.raise_signal(number)

    terminal = _open_terminal()
    for number in _SIGNALS:
        signal.signal(number, speak)
    try:
        yield
    finally:
        restore()
        os.close(terminal)


def _open_terminal() -> int:
    """A task runs in a child of ansible-playbook, and from ansible-core 2.19 on it has no standard error."""
    try:
        return os.open(f"/proc/{os.getppid()}/fd/2", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)
