"""The server as its BMC sees it: power, POST and the boot override."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from .bios import Bios, Job
from .messages import RefusedError
from .spec import BmcSpec, Chassis

RESET_TYPES = [
    "On",
    "ForceOff",
    "ForceRestart",
    "GracefulRestart",
    "GracefulShutdown",
    "PushPowerButton",
    "Nmi",
    "PowerCycle",
]
_RECHECK_SECONDS = 0.05


class Flashes(Protocol):
    """The firmware jobs, by id, that run during POST."""

    def scheduled(self) -> list[str]: ...

    def start(self, job_id: str) -> None: ...

    def finish(self, job_id: str) -> None: ...

    def lose_power(self) -> None: ...


class Machine:
    """Hold `lock` for every call."""

    flashes: Flashes | None = None

    def __init__(self, spec: BmcSpec, faults: set[str], chassis: Chassis) -> None:
        self.spec = spec
        self.faults = faults
        self.lock = threading.RLock()
        self.bios = Bios(spec, faults)
        self.powered = spec.powered_on
        self.override_enabled = "Disabled"
        self.override_target = "None"
        self.boots: list[str] = []
        self._chassis = chassis
        self._chassis_calls = ThreadPoolExecutor(max_workers=1)
        self._post_timer: threading.Timer | None = None
        self._restart_when_off = False
        self._stopped = False

    @property
    def in_post(self) -> bool:
        return self._post_timer is not None

    def reset(self, reset_type: object) -> None:
        if reset_type not in RESET_TYPES:
            raise RefusedError("SYS426", "ResetType", reset_type)
        if not self.powered:
            if reset_type not in ("On", "PushPowerButton"):
                raise RefusedError("PSU502")
            self.start_post()
        elif reset_type == "On":
            raise RefusedError("PSU501")
        elif reset_type in ("ForceOff", "ForceRestart", "PowerCycle"):
            self._restart_when_off = reset_type != "ForceOff"
            self._tell_chassis(self._chassis.cut_power)
            self.power_off()
        elif reset_type != "Nmi":
            self._restart_when_off = reset_type == "GracefulRestart"
            self._press_power_button()

    def power_off(self) -> None:
        self._abort_post()
        self.powered = False
        if self._restart_when_off:
            self.start_post()

    def start_post(self) -> None:
        self._abort_post()
        self._restart_when_off = False
        self.powered = "no_power" not in self.faults
        if not self.powered:
            return
        job = self.bios.open_job
        due = job if job and job.state == "Scheduled" else None
        updates = self.flashes.scheduled() if self.flashes else []
        self._later(self.spec.post_seconds, lambda: self._flash(updates, then=due), unless="stuck_post")

    def after(self, seconds: float, step: Callable[[], None], unless: str = "") -> threading.Timer:
        """Do something under the lock after a while, and not while the fault `unless` is planted."""

        def fire() -> None:
            with self.lock:
                if self._stopped:
                    return
                if unless in self.faults:
                    self.after(_RECHECK_SECONDS, step, unless)
                else:
                    step()

        timer = threading.Timer(seconds, fire)
        timer.daemon = True
        timer.start()
        return timer

    def stop(self) -> None:
        self._abort_post()
        self._stopped = True
        self._chassis_calls.shutdown(wait=False, cancel_futures=True)

    def _press_power_button(self) -> None:
        if self.in_post:
            self.power_off()
        elif "hung_os" not in self.faults:
            self._tell_chassis(self._chassis.request_shutdown)

    def _flash(self, updates: list[str], then: Job | None) -> None:
        flashes = self.flashes
        due = [job_id for job_id in updates if flashes and job_id in flashes.scheduled()]
        if not flashes or not due:
            self._run_job(then)
            return

        def finish() -> None:
            flashes.finish(due[0])
            self._flash(due[1:], then)

        flashes.start(due[0])
        self._later(self.spec.job_seconds, finish, unless="stuck_update")

    def _run_job(self, job: Job | None) -> None:
        if job is None or job is not self.bios.open_job:
            self._boot()
            return

        def finish() -> None:
            self.bios.finish_job(job)
            self._boot()

        self.bios.start_job(job)
        self._later(self.spec.job_seconds, finish, unless="stuck_job")

    def _boot(self) -> None:
        overridden = self.override_enabled != "Disabled" and self.override_target != "None"
        target = self.override_target if overridden else "Hdd"
        if self.override_enabled == "Once":
            self.override_enabled, self.override_target = "Disabled", "None"
        self._post_timer = None
        self.boots.append(target)
        self._tell_chassis(lambda: self._chassis.boot(target))

    def _abort_post(self) -> None:
        if self._post_timer:
            self._post_timer.cancel()
            self._post_timer = None
        if self.flashes:
            self.flashes.lose_power()
        job = self.bios.open_job
        if job and job.state == "Running":
            self.bios.finish_job(job, interrupted=True)

    def _later(self, seconds: float, step: Callable[[], None], unless: str) -> None:
        """Take the next step of POST after a while, and not while the fault `unless` is planted."""

        def fire() -> None:
            if self._post_timer is not timer:
                return
            if unless in self.faults:
                self._later(_RECHECK_SECONDS, step, unless)
            else:
                step()

        timer = self._post_timer = self.after(seconds, fire)

    def _tell_chassis(self, call: Callable[[], None]) -> None:
        def run() -> None:
            try:
                call()
            except Exception:
                logging.getLogger(__name__).exception("The chassis of %s failed", self.spec.service_tag)

        if not self._stopped:
            self._chassis_calls.submit(run)
