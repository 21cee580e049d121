"""A run's hold on this node, from outside its runner."""

from __future__ import annotations

import contextlib

from ..._core.deadline import comes_true
from ..._core.errors import FleetError
from ..system import System
from .holding import read_status
from .journal import Journal
from .places import HEARD_FILE, LIVE_DIRECTORY, RELEASE, STOP
from .standing import Standing
from .stock_taking import standing_of
from .terms import Terms

_SECONDS_TO_LET_GO = 100


class Hold:
    def __init__(self, system: System, run: str) -> None:
        self._system, self._journal = system, Journal(system, run)

    @property
    def is_held(self) -> bool:
        return read_status(self._system).get("run") == self._journal.run

    def standing(self, known: int = 0) -> Standing:
        return standing_of(self._system, self._journal, known)

    def take(self, terms: Terms) -> None:
        if self.is_held:
            self._system.path(f"{LIVE_DIRECTORY}/{RELEASE}").unlink(missing_ok=True)
            self._write(HEARD_FILE)
            self._journal.queue(terms.orders)
            return
        self._refuse_another_run()
        # No other request has to compile these.
        from .catalog import TESTS
        from .starting import start_runner

        start_runner(self._system, self._journal, terms, TESTS)

    def rehearse(self, terms: Terms) -> Standing:
        from .starting import rehearse

        self._refuse_another_run()
        return self.standing() if self.is_held else rehearse(self._system, terms)

    def keep_alive(self) -> None:
        """Tell the runner that the controller is still there."""
        if self.is_held:
            self._write(HEARD_FILE)

    def release(self) -> None:
        if self.is_held:
            self._write(f"{LIVE_DIRECTORY}/{RELEASE}")
            if self._journal.order(self._journal.count_entries()) is None:
                self._await_the_end()

    def stop(self) -> None:
        if self.is_held:
            self._write(f"{LIVE_DIRECTORY}/{STOP}")
            self._await_the_end()

    def ends_within(self, seconds: float) -> bool:
        return comes_true(lambda: not self.is_held, seconds)

    def _await_the_end(self) -> None:
        if not self.ends_within(_SECONDS_TO_LET_GO):
            pid = read_status(self._system).get("pid")
            raise FleetError(f"Its runner, process {pid}, has not ended. A driver may hang: see dmesg.")

    def _refuse_another_run(self) -> None:
        other = read_status(self._system).get("run")
        if other not in (None, self._journal.run):
            raise FleetError(f"The run {other} is testing it. Wait for that, or end it with accept_stop=true.")

    def _write(self, path: str) -> None:
        # The directory goes when the runner does.
        with contextlib.suppress(FileNotFoundError):
            self._system.path(path).write_text("\n")
