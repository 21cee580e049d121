"""Ctrl-C, SIGTERM and a closed terminal all unwind the program, except where that would leave a mess."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def raise_on_interrupt() -> None:
    def interrupt(number: int, _frame: object) -> None:
        # A second Ctrl-C must not cut short the cleaning up after the first.
        for each in SIGNALS:
            signal.signal(each, lambda _number, _frame: None)
        raise Interrupted(number)

    for each in SIGNALS:
        signal.signal(each, interrupt)


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    received: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _frame: received.append(number)) for each in SIGNALS}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if received:
            signal.raise_signal(received[0])
