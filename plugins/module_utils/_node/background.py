"""Work that takes longer than a task should stay silent. It runs detached, and its module is called again and again."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Optional

from .._core.deadline import comes_true
from .._core.errors import FleetError, explain, explain_os_error
from .._core.stored import StoredDocument
from .detaching import fork_off
from .locks import is_locked, take_lock
from .system import System

_VERSION = 1
_DIRECTORY = "/run/gpufleet/background"

Work = Callable[[Callable[[str], None], Optional[int]], dict[str, Any]]
"""Takes a function that reports progress, and the lock for its children to hold. Returns the task's result."""


@dataclass(frozen=True)
class Background:
    system: System
    name: str
    """Work of one name runs once at a time."""
    run: str
    """The same in each call of one task."""

    def look(self, work: Work, seconds: float) -> dict[str, Any]:
        """Start the work unless this run has. Return its result, or `progress` if it has not ended in time."""
        lock = self.system.path(f"{_DIRECTORY}/{self.name}.lock")
        lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._status.read().get("run") != self.run:
            with lock.open("w") as file:
                if not take_lock(file.fileno(), seconds):
                    return {"progress": f"waiting for an earlier run: {self._status.read().get('progress', 'ending')}"}
                self._note(progress="starting")
                fork_off(self.system, self.name, lambda: self._work(work, file.fileno()))
        has_ended = comes_true(lambda: not is_locked(lock), seconds)
        status = self._status.read()
        if status["run"] != self.run:
            return {"progress": "waiting for another run"}
        if "result" in status:
            return dict(status["result"])
        if "failure" in status or has_ended:
            raise FleetError(status.get("failure", "It was killed. Run again to resume."))
        return {"progress": status["progress"]}

    @property
    def _status(self) -> StoredDocument:
        return StoredDocument(self.system.path(f"{_DIRECTORY}/{self.name}.json"), _VERSION)

    def _note(self, **status: Any) -> None:
        self._status.write({"run": self.run, **status})

    def _work(self, work: Work, lock: int) -> None:
        os.umask(0o022)
        try:
            self._note(result=work(lambda progress: self._note(progress=progress), lock))
        except OSError as error:
            self._note(failure=explain_os_error(error))
        except Exception as error:
            self._note(failure=explain(error))
