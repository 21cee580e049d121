"""The installed firmware, and the jobs that replace it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .images import MODEL, Package, open_package
from .machine import Machine
from .resources import BIOS_VERSION, FIRMWARE_VERSION

BMC, BIOS = "iDRAC.Embedded.1-1", "BIOS.Setup.1-1"
_DEVICES = {"bmc": BMC, "bios": BIOS}
_FACTORY = {
    BIOS: BIOS_VERSION,
    BMC: FIRMWARE_VERSION,
    "CPLD.Embedded.1": "1.0.7",
    "RAID.Backplane.Firmware.0": "3.67",
    "RAID.Backplane.Firmware.1": "3.67",
}
MESSAGES = {
    "JCP001": "The task is scheduled.",
    "RED001": "The job is complete.",
    "RED003": "The package is being downloaded.",
    "RED004": "The job failed because of an internal error.",
    "RED006": "The package cannot be downloaded.",
    "RED007": "The package's signature cannot be verified.",
    "RED014": "A job for this device exists already.",
    "RED017": "The package is not compatible with this system.",
    "RED034": "The firmware is being updated.",
    "RED097": "The package is for a component that this server does not have.",
}


class Controller(Protocol):
    """The BMC itself, as opposed to its server."""

    def go_down(self) -> None: ...

    def come_up(self) -> None: ...


@dataclass
class UpdateJob:
    id: str
    state: str = "Downloading"
    message_id: str = "RED003"
    package: Package | None = None
    has_task: bool = True
    """A restart of the BMC forgets the task, and keeps the job."""

    @property
    def is_open(self) -> bool:
        return self.state not in ("Completed", "Failed")

    def enter(self, state: str, message_id: str) -> None:
        self.state, self.message_id = state, message_id


class Flashing:
    """Hold the machine's lock for every call."""

    def __init__(self, machine: Machine, controller: Controller) -> None:
        self._machine, self._controller = machine, controller
        self.installed = dict(_FACTORY)
        self.previous = {BIOS: "1.3.6"}
        self.jobs: dict[str, UpdateJob] = {}
        self.interrupted: list[str] = []
        """The jobs whose power was cut."""
        machine.flashes = self

    def accept(self, fetch: Callable[[], bytes | None], at_once: bool) -> UpdateJob:
        """As on an iDRAC, a bad package is found only after the request has been answered."""
        job = UpdateJob(self._machine.bios.new_job_id())
        self.jobs[job.id] = job

        def download() -> None:
            content = fetch()
            with self._machine.lock:
                self._machine.after(self._machine.spec.scheduling_seconds, lambda: self._examine(job, content, at_once))

        threading.Thread(target=download, daemon=True).start()
        return job

    def scheduled(self) -> list[str]:
        return [job.id for job in self.jobs.values() if job.state == "Scheduled"]

    def start(self, job_id: str) -> None:
        self.jobs[job_id].enter("Running", "RED034")

    def finish(self, job_id: str) -> None:
        job, faults = self.jobs[job_id], self._machine.faults
        if "failing_update" in faults:
            job.enter("Failed", "RED004")
            return
        job.enter("Completed", "RED001")
        if job.package and "ineffective_update" not in faults:
            for device in self._devices(job.package):
                self.previous[device], self.installed[device] = self.installed[device], job.package.version

    def lose_power(self) -> None:
        for job in self.jobs.values():
            if job.state == "Running" and job.package and job.package.component != "bmc":
                job.enter("Failed", "RED004")
                self.interrupted.append(job.id)

    def _devices(self, package: Package) -> list[str]:
        return [name for name in self.installed if name.startswith(_DEVICES.get(package.component, package.component))]

    def _examine(self, job: UpdateJob, content: bytes | None, at_once: bool) -> None:
        package = open_package(content or b"")
        if package is None:
            job.enter("Failed", "RED006" if content is None else "RED007")
        elif objection := self._objection(package):
            job.enter("Failed", objection)
        elif package.component == "bmc":
            job.package = package
            self.start(job.id)
            self._machine.after(self._machine.spec.job_seconds, lambda: self._restart_bmc(job), unless="stuck_update")
        else:
            job.package = package
            job.enter("Scheduled", "JCP001")
            if at_once:
                self._machine.reset("ForceRestart" if self._machine.powered else "On")

    def _objection(self, package: Package) -> str | None:
        if package.model != MODEL:
            return "RED017"
        if not self._devices(package):
            return "RED097"
        queued = (job.package.component for job in self.jobs.values() if job.is_open and job.package)
        return "RED014" if package.component in queued else None

    def _restart_bmc(self, job: UpdateJob) -> None:
        if "failing_update" in self._machine.faults:
            self.finish(job.id)
            return

        def come_up() -> None:
            self.finish(job.id)
            for each in self.jobs.values():
                each.has_task = False
            self._controller.come_up()

        self._controller.go_down()
        self._machine.after(self._machine.spec.post_seconds, come_up, unless="bricking_update")
