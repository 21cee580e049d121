"""Bring BIOS settings into effect: stage them, restart once, wait and read back.

Each step is chosen from what the BMC shows, so a run that was killed goes on where it stopped.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from .._core.errors import FleetError
from .._core.steps import Step
from .attributes import all_in_effect, validated, without_secrets
from .bios_state import read_bios, read_registry
from .dell import Job, is_in_post, read_jobs, takes_jobs
from .documents import Json, last_segment, link
from .errors import UnansweredWriteError
from .firmware.tasks import is_flashing
from .power import END_OF_FLASH, Shutdown, restart
from .visit import Visit

_APPLIED = "the BIOS settings to be applied"


@dataclass(frozen=True)
class BiosRequest:
    attributes: Json
    shutdown: Shutdown
    reboot: bool = False
    hold_reason: str | None = None
    """Write nothing, and report the differences with this reason."""
    wait_applied: bool = False
    discard_pending: bool = False


def bios_step(visit: Visit, request: BiosRequest) -> Step:
    if not request.attributes:
        return Step(result={"attributes": {}, "reboot_required": False, "rebooted": False})
    return _BiosChange(visit, request).next_step()


class _BiosChange:
    def __init__(self, visit: Visit, request: BiosRequest) -> None:
        self._visit, self._request = visit, request
        self._server, self._memo = visit.server, visit.memo
        # The queue first: a job that ends between the two reads must not look like one that changed nothing.
        self._jobs = read_jobs(self._server)
        self._bios = read_bios(self._server)
        if not self._bios.current:
            raise FleetError("The BMC shows no BIOS settings. Let the server finish one POST, and run again.")
        self._bios_jobs = [job for job in self._jobs or [] if job.is_for_bios]
        self._open_job = next((job for job in self._bios_jobs if job.is_open), None)
        if "wanted" not in self._memo:
            self._memo["wanted"] = self._resolve_wanted()
        self._wanted: Json = self._memo["wanted"]
        self._differences = {
            name: value for name, value in self._wanted.items() if value != self._bios.current.get(name)
        }

    def next_step(self) -> Step:
        if self._request.hold_reason is not None:
            return self._hold()
        self._fail_if_job_failed()
        if self._request.wait_applied:
            return self._only_wait()
        if self._open_job and self._open_job.is_under_way:
            if self._is_staged:
                self._memo["job"] = self._open_job.id
            return self._wait("the BIOS job to end")
        if not self._differences and not self._contradicted:
            return self._finished()
        if self._memo.get("was_off"):
            return restart(self._visit, self._request.shutdown) or self._wait(_APPLIED)
        if self._is_staged:
            return self._apply()
        if self._memo.get("staged") or self._memo.get("job"):
            return self._wait("the BMC to show the BIOS settings")
        return self._stage()

    def _resolve_wanted(self) -> Json:
        request, current = self._request, self._bios.current
        to_write = request.hold_reason is None and not request.wait_applied and not self._open_job
        return all_in_effect(request.attributes, current) or validated(
            request.attributes, current, read_registry(self._server, self._bios), to_write
        )

    @property
    def _contradicted(self) -> Json:
        """The wanted settings to which the next boot would give another value."""
        pending = self._bios.pending
        return {name: value for name, value in self._wanted.items() if pending.get(name, value) != value}

    @property
    def _is_staged(self) -> bool:
        has_job_if_needed = self._jobs is None or self._open_job is not None
        return has_job_if_needed and not self._contradicted and self._differences.keys() <= self._bios.pending.keys()

    def _hold(self) -> Step:
        step = self._finished()
        held = {**self._differences, **self._contradicted}
        step.pending = [f"BIOS {name} to {value} ({self._request.hold_reason})" for name, value in held.items()]
        return step

    def _only_wait(self) -> Step:
        if self._open_job:
            self._memo["job"] = self._open_job.id
            return self._wait("the BIOS job to end")
        if not self._differences:
            return self._finished()
        if self._bios_jobs and self._bios_jobs[-1].has_failed:
            raise self._job_failure(self._bios_jobs[-1])
        return self._wait(_APPLIED)

    def _stage(self) -> Step:
        foreign = {name: value for name, value in self._bios.pending.items() if self._wanted.get(name) != value}
        if (foreign or self._open_job) and not self._request.discard_pending:
            raise self._in_the_way()
        if self._bios.pending_uri is None:
            raise FleetError("This BMC takes no BIOS settings over Redfish. Check its firmware and its licence.")
        if self._visit.check_mode:
            return self._with_diff(self._finished(reboot_required=bool(self._differences) and not self._request.reboot))
        # Our own values are cleared too: a newer iDRAC makes no job for a PATCH that adds nothing to what is pending.
        if self._open_job or (self._bios.pending and self._bios.clear_pending_uri):
            return self._discard()
        if not takes_jobs(self._server):
            return self._wait("the Lifecycle Controller to be ready")

        body: Json = {"Attributes": {**{name: self._bios.current[name] for name in foreign}, **self._differences}}
        if self._bios.takes_apply_time:
            # On a Dell this creates the job.
            body["@Redfish.SettingsApplyTime"] = {"ApplyTime": "OnReset"}
        with contextlib.suppress(UnansweredWriteError):
            location = self._server.client.patch(self._write_uri(self._bios.pending_uri), body).location
            if location and self._jobs is not None:
                self._memo["job"] = last_segment(location)
        self._memo["staged"] = True
        return self._with_diff(self._wait("the BMC to show the BIOS settings"))

    def _write_uri(self, pending_uri: str) -> str:
        """A Supermicro shows what is pending in its settings object, but takes it at the BIOS resource."""
        takes_it_at_bios = self._server.manufacturer == "supermicro" and last_segment(pending_uri) == "SD"
        return str(link(self._bios.resource)) if takes_it_at_bios else pending_uri

    def _discard(self) -> Step:
        step = self._wait("the pending BIOS settings to be discarded")
        uri = self._open_job.uri if self._open_job else str(self._bios.clear_pending_uri)
        if self._memo.get("discarded") == uri:
            return step
        with contextlib.suppress(UnansweredWriteError):
            if self._open_job:
                self._server.client.delete(uri)
            else:
                self._server.client.post(uri, {})
        self._memo["discarded"] = uri
        return self._with_diff(step)

    def _apply(self) -> Step:
        if self._visit.check_mode:
            return self._with_diff(self._finished()) if self._request.reboot else self._finished(reboot_required=True)
        if self._open_job:
            self._memo["job"] = self._open_job.id
            if self._open_job.state != "Scheduled":
                return self._wait("the BIOS job to be scheduled")
        if is_flashing(self._server):
            return self._wait(END_OF_FLASH)
        if not self._request.reboot:
            return self._finished(reboot_required=True)
        if any(job.is_under_way for job in self._jobs or []):
            return self._wait("another job of the BMC to end")
        if self._server.in_post or is_in_post(self._server):
            # This may be the very POST that applies the settings.
            return self._wait("POST to end")
        step = restart(self._visit, self._request.shutdown) or self._wait(_APPLIED)
        return self._with_diff(step) if step.changed else step

    def _wait(self, what: str) -> Step:
        if self._visit.check_mode:
            return self._finished()
        return Step(waiting_for=what)

    def _finished(self, reboot_required: bool = False) -> Step:
        attributes = {name: self._bios.current.get(name) for name in self._wanted}
        rebooted = "resets" in self._memo
        return Step(result={"attributes": attributes, "reboot_required": reboot_required, "rebooted": rebooted})

    def _with_diff(self, step: Step) -> Step:
        step.changed = True
        step.before = {name: self._bios.current.get(name) for name in self._differences}
        step.after = self._differences
        return step

    def _fail_if_job_failed(self) -> None:
        for job in self._bios_jobs:
            if job.id == self._memo.get("job") and job.has_failed:
                raise self._job_failure(job)

    def _job_failure(self, job: Job) -> FleetError:
        missing = f" Not applied: {', '.join(self._differences)}." if self._differences else ""
        return FleetError(
            f"The BIOS job {job.id} ended as {job.state}: {job.message}{missing} "
            "The iDRAC's Lifecycle log has the cause. Run again to stage what is missing."
        )

    def _in_the_way(self) -> FleetError:
        pending = without_secrets(self._bios.pending)
        values = ", ".join(name if value is None else f"{name}={value}" for name, value in pending.items())
        job = f" in the job {self._open_job.id}" if self._open_job else ""
        return FleetError(
            f"Other BIOS changes are pending{job} ({values or 'not shown by the BMC'}), so nothing was changed. "
            "Let them be applied first, or set discard_pending to drop them."
        )
