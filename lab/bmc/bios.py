"""BIOS settings, which change only through a job that runs during POST."""

import itertools
import time
from dataclasses import dataclass

from .attributes import check_change, factory_settings
from .https import Json
from .messages import RefusedError
from .spec import BmcSpec

_JOB_MESSAGES = {
    "Scheduling": ("JCP000", "New."),
    "Scheduled": ("JCP001", "The task is scheduled."),
    "Running": ("PR20", "The job is running."),
    "Completed": ("PR19", "The job is complete."),
    "CompletedWithErrors": ("PR31", "The job completed with errors."),
    "Failed": ("PR21", "The job failed."),
}


@dataclass
class Job:
    id: str
    scheduled_at: float
    progress: str | None = None
    """Its state from the moment that it starts to run."""

    @property
    def state(self) -> str:
        return self.progress or ("Scheduled" if time.monotonic() >= self.scheduled_at else "Scheduling")

    @property
    def message(self) -> tuple[str, str]:
        return _JOB_MESSAGES[self.state]


class Bios:
    def __init__(self, spec: BmcSpec, faults: set[str]) -> None:
        self._spec = spec
        self._faults = faults
        self.settings: Json = {**factory_settings(), **spec.bios}
        self.pending: Json = {}
        self.jobs: dict[str, Job] = {}
        self._job_numbers = itertools.count(100000000001)

    @property
    def open_job(self) -> Job | None:
        return next((job for job in self.jobs.values() if job.progress in (None, "Running")), None)

    def new_job_id(self) -> str:
        """Firmware jobs share the queue."""
        return f"JID_{next(self._job_numbers)}"

    def stage(self, values: Json, create_job: bool) -> Job | None:
        """Values that are staged without a job stay pending through every reboot."""
        if self.open_job:
            raise RefusedError("SYS011")
        if create_job and "controller_busy" in self._faults:
            raise RefusedError("RED023")
        for name, value in values.items():
            check_change(name, value, {**self.settings, **self.pending, **values})
        self.pending.update(values)
        if not create_job:
            return None
        job = Job(self.new_job_id(), time.monotonic() + self._spec.scheduling_seconds)
        self.jobs[job.id] = job
        return job

    def clear_pending(self) -> None:
        if self.open_job:
            raise RefusedError("SYS011")
        self.pending.clear()

    def delete_job(self, job: Job) -> None:
        if job.state == "Running":
            raise RefusedError("JCP031")
        if job is self.open_job:
            self.pending.clear()
        del self.jobs[job.id]

    def start_job(self, job: Job) -> None:
        """The new values show from now on, while the job still runs."""
        job.progress = "Running"
        if "failing_job" not in self._faults:
            skipped = 1 if "job_with_errors" in self._faults else 0
            self.settings.update(sorted(self.pending.items())[skipped:])

    def finish_job(self, job: Job, interrupted: bool = False) -> None:
        self.pending.clear()
        if interrupted or "failing_job" in self._faults:
            job.progress = "Failed"
        else:
            job.progress = "CompletedWithErrors" if "job_with_errors" in self._faults else "Completed"
