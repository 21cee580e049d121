"""The run's metrics: in its own directory, and where the node's exporter for jobs reads them."""

from __future__ import annotations

import contextlib
import os
import pwd
import time
from collections.abc import Mapping
from pathlib import Path

from ..._core.durations import HOUR
from ..._core.files import write_atomically
from ..._core.prometheus import JOBS_DIRECTORY, metric

_METRICS = {
    "running": "1 while the supervisor runs",
    "failed": "1 if the supervisor has given the job up",
    "started_timestamp_seconds": "When this supervisor began, as after a requeue",
    "updated_timestamp_seconds": "When these values were written",
    "step": "The last step that the job reported",
    "step_seconds": "The median of the last few steps",
    "last_step_timestamp_seconds": "When the job last reported a step",
    "loss": "The last loss that the job reported",
    "loss_stalled": "1 if the loss has had no new low for --stall-steps",
    "restarts_total": "Restarts after a failure",
    "goodput_ratio": "The share of the run's time that went into steps which were kept",
    "spare_nodes": "Nodes of the allocation that could replace one",
    "checkpoint_step": "The step of the newest complete checkpoint",
    "checkpoint_save_seconds": "For how long the last save held the job up",
    "checkpoint_advised_interval_seconds": "How often to save",
}


class Metrics:
    """A full disk must not end the job, so no error leaves here."""

    def __init__(self, run: str, path: Path, exported: Path = Path(JOBS_DIRECTORY)) -> None:
        self._labels = {"run": run, "user": _user_name()}
        self._started_at = time.time()
        self._paths = [path]
        if os.access(exported, os.W_OK) and path.parent != exported:
            self._paths.append(exported / f"{os.getuid()}-{run}.prom")
            _remove_ended_runs(exported)

    def write(self, values: Mapping[str, float | None]) -> None:
        stamped = {**values, "started_timestamp_seconds": self._started_at, "updated_timestamp_seconds": time.time()}
        text = "".join(
            metric(f"job_{name}", f"{meaning}.", [(self._labels, value)])
            for name, meaning in _METRICS.items()
            if (value := stamped.get(name)) is not None
        )
        for path in self._paths:
            with contextlib.suppress(OSError):
                write_atomically(path, text.encode())


def _remove_ended_runs(directory: Path) -> None:
    for path in directory.glob(f"{os.getuid()}-*.prom"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > HOUR:
                path.unlink()


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
