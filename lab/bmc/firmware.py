"""The update service, with its tasks and jobs, in the shapes of iDRAC9 7.x."""

import json
import re
from collections.abc import Callable
from http.client import HTTPException
from typing import ClassVar
from urllib.request import ProxyHandler, build_opener

from .flashing import BIOS, BMC, MESSAGES, Controller, Flashing, UpdateJob
from .https import Json, Reply, Request
from .machine import Machine
from .messages import RefusedError, success
from .resources import JOBS, MANAGER, ROOT, SYSTEM, collection, link
from .service import Service

UPDATE_SERVICE = f"{ROOT}/UpdateService"
UPLOAD = f"{UPDATE_SERVICE}/MultipartUpload"
SIMPLE_UPDATE = f"{UPDATE_SERVICE}/Actions/UpdateService.SimpleUpdate"
_INVENTORY = f"{UPDATE_SERVICE}/FirmwareInventory"
_TASKS = f"{ROOT}/TaskService/Tasks"
_APPLY_TIMES = ["Immediate", "OnReset"]
_PROTOCOLS = ["HTTP", "NFS", "CIFS", "TFTP", "HTTPS"]
_COMPONENT_IDS = {BIOS: 159, BMC: 25227}
_TASK_STATES = {"Scheduled": "Starting", "Completed": "Completed", "Failed": "Exception"}
_DOWNLOAD_SECONDS = 30


class Firmware(Service):
    FAULTS: ClassVar[dict[str, str]] = {
        "failing_update": "Firmware jobs end as Failed and flash nothing.",
        "ineffective_update": "Firmware jobs end as Completed, and the old version stays.",
        "stuck_update": "A firmware job that runs does not end.",
        "bricking_update": "The BMC does not come back from the restart that ends its own update.",
        "new_certificate": "The BMC comes back from its own update with a new certificate.",
        "lost_upload": "An upload is neither taken nor answered.",
        "unanswered_upload": "An upload is taken and not answered.",
    }

    def __init__(self, machine: Machine, controller: Controller) -> None:
        super().__init__(machine)
        self.flashing = Flashing(machine, controller)

    def resources(self) -> dict[str, Json]:
        installed, jobs = self.flashing.installed, self.flashing.jobs
        queue = collection(JOBS, {job.id: _job(job) for job in jobs.values()})
        members = [link(f"{JOBS}/{job_id}") for job_id in sorted([*self.machine.bios.jobs, *jobs])]
        return {
            ROOT: {"Tasks": link(f"{ROOT}/TaskService")},
            SYSTEM: {"BiosVersion": installed[BIOS]},
            MANAGER: {"FirmwareVersion": installed[BMC]},
            UPDATE_SERVICE: _update_service(),
            **collection(_INVENTORY, self._inventory()),
            f"{ROOT}/TaskService": {"Tasks": link(_TASKS)},
            **collection(_TASKS, {job.id: _task(job) for job in jobs.values() if job.has_task}),
            **queue,
            JOBS: {"Members": members, "Members@odata.count": len(members)},
        }

    def write(self, request: Request) -> Reply | None:
        if (request.method, request.path) == ("POST", UPLOAD):
            parts = _parts(request)
            try:
                parameters, image = json.loads(parts["UpdateParameters"]), parts["UpdateFile"]
            except (KeyError, ValueError):
                raise RefusedError("MalformedJSON") from None
            return self._accept(parameters, lambda: image)
        if (request.method, request.path) == ("POST", SIMPLE_UPDATE):
            if not isinstance(request.body, dict) or "ImageURI" not in request.body:
                raise RefusedError("MalformedJSON")
            if (protocol := request.body.get("TransferProtocol", "HTTP")) not in _PROTOCOLS:
                raise RefusedError("SYS426", "TransferProtocol", protocol)
            return self._accept(request.body, lambda: _download(request.body["ImageURI"]))
        job = self.flashing.jobs.get(request.path.removeprefix(f"{JOBS}/"))
        if job and request.method == "DELETE":
            if job.state in ("Downloading", "Running"):
                raise RefusedError("JCP031")
            del self.flashing.jobs[job.id]
            return success()
        return None

    def _accept(self, parameters: Json, fetch: Callable[[], bytes | None]) -> Reply:
        apply_time = parameters.get("@Redfish.OperationApplyTime", "Immediate")
        if apply_time not in _APPLY_TIMES:
            raise RefusedError("SYS426", "@Redfish.OperationApplyTime", apply_time)
        if "lockdown" in self.machine.faults:
            raise RefusedError("SYS406")
        if "controller_busy" in self.machine.faults:
            raise RefusedError("RED023")
        if any(job.state in ("Downloading", "Running") for job in self.flashing.jobs.values()):
            raise RefusedError("SUP0108")
        job = self.flashing.accept(fetch, at_once=apply_time == "Immediate")
        return Reply(202, headers={"Location": f"{_TASKS}/{job.id}"})

    def _inventory(self) -> dict[str, Json]:
        installed = self.flashing.installed
        roles = {"Current": {BIOS: installed[BIOS]}, "Installed": installed, "Previous": self.flashing.previous}
        return {
            f"{role}-{_COMPONENT_IDS.get(device, 0)}-{version}__{device}": {"Version": version, "Updateable": True}
            for role, versions in roles.items()
            for device, version in versions.items()
        }


def _update_service() -> Json:
    simple_update = {
        "target": SIMPLE_UPDATE,
        "@Redfish.OperationApplyTimeSupport": {"SupportedValues": _APPLY_TIMES},
        "TransferProtocol@Redfish.AllowableValues": _PROTOCOLS,
    }
    return {
        "Actions": {"#UpdateService.SimpleUpdate": simple_update},
        "FirmwareInventory": link(_INVENTORY),
        "MaxImageSizeBytes": None,
        "MultipartHttpPushUri": UPLOAD,
        "ServiceEnabled": True,
    }


def _job(job: UpdateJob) -> Json:
    return {
        "JobState": job.state,
        "JobType": "FirmwareUpdate",
        "MessageId": job.message_id,
        "Message": MESSAGES[job.message_id],
        "Name": f"Firmware Update: {job.package.component}" if job.package else "update:new",
    }


def _task(job: UpdateJob) -> Json:
    return {
        "Name": _job(job)["Name"],
        "Messages": [{"MessageId": f"IDRAC.2.9.{job.message_id}", "Message": MESSAGES[job.message_id]}],
        "Oem": {"Dell": _job(job)},
        "TaskState": _TASK_STATES.get(job.state, "Running"),
        "TaskStatus": "Critical" if job.state == "Failed" else "OK",
    }


def _parts(request: Request) -> dict[str, bytes]:
    """Empty unless the form is whole."""
    boundary = b"\r\n--" + (request.headers.get_boundary() or "").encode()
    *parts, end = (b"\r\n" + request.content).split(boundary)
    named = {}
    for part in parts if end.startswith(b"--") else []:
        head, _, content = part.partition(b"\r\n\r\n")
        if name := re.search(rb'; name="(\w+)"', head):
            named[name[1].decode()] = content
    return named


def _download(url: str) -> bytes | None:
    if not url.startswith(("http://", "https://")):
        return None
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=_DOWNLOAD_SECONDS) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError):
        return None
