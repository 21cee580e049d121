"""Dell's job queue. An iDRAC applies BIOS settings only through a job, which runs during the next POST."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.errors import FleetError
from .documents import Json, dig, link, text
from .errors import RefusedError, UnansweredWriteError, UnavailableError
from .server import Server

_FAILED = {"Failed", "CompletedWithErrors", "RebootFailed"}
_ENDED = {"Completed", "RebootCompleted", *_FAILED}
_UNDER_WAY = {"Running", "Downloading"}


@dataclass(frozen=True)
class Job:
    uri: str
    id: str
    kind: str
    state: str
    message: str

    @property
    def is_for_bios(self) -> bool:
        return self.kind == "BIOSConfiguration"

    @property
    def is_open(self) -> bool:
        return self.state not in _ENDED

    @property
    def is_under_way(self) -> bool:
        return self.state in _UNDER_WAY

    @property
    def has_failed(self) -> bool:
        return self.state in _FAILED


def read_jobs(server: Server) -> list[Job] | None:
    """Oldest first. None if this BMC has no such queue."""
    queue = ("Links", "Oem", "Dell", "Jobs")
    if not link(server.manager, *queue):
        return None
    jobs = [
        Job(job["@odata.id"], *(text(job, key) or "" for key in ("Id", "JobType", "JobState", "Message")))
        for job in server.members(server.manager, *queue)
    ]
    return sorted(jobs, key=lambda job: job.id)


def takes_jobs(server: Server) -> bool:
    status = text(_controller_status(server), "LCStatus")
    if status in ("Disabled", "InRecovery"):
        raise FleetError(
            f"The Lifecycle Controller is {status}, so it runs no BIOS job. "
            "Enable it with `racadm set LifecycleController.LCAttributes.LifecycleControllerState 1`."
        )
    return status in ("Ready", None)


def is_in_post(server: Server) -> bool:
    return server.power_state == "on" and _controller_status(server).get("ServerStatus") == "InPOST"


def _controller_status(server: Server) -> Json:
    """Ask the Lifecycle Controller, with a POST that changes nothing. Empty if there is none."""
    service = server.follow(server.manager, "Links", "Oem", "Dell", "DellLCService")
    uri = dig(service, "Actions", "#DellLCService.GetRemoteServicesAPIStatus", "target")
    try:
        return server.client.post(uri, {}).body if uri else {}
    except UnansweredWriteError as error:
        raise UnavailableError(str(error)) from None
    except RefusedError as error:
        raise (UnavailableError(str(error)) if error.status in (500, 503) else error) from None
