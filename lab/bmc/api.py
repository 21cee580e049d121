"""The Redfish API: which request does what."""

import json
import zlib
from collections.abc import Sequence
from urllib.parse import parse_qs

from . import resources as uris
from .access import Access
from .https import Json, Reply, Request
from .machine import Machine
from .messages import RefusedError, success
from .service import Service, merge

_BOOT_CHOICES = {
    "BootSourceOverrideEnabled": ["Disabled", "Once", "Continuous"],
    "BootSourceOverrideMode": ["UEFI", "Legacy"],
    "BootSourceOverrideTarget": uris.BOOT_TARGETS,
}


class Api:
    def __init__(self, machine: Machine, access: Access, services: Sequence[Service]) -> None:
        self._machine = machine
        self._access = access
        self._services = services
        self._writers = {
            ("POST", uris.RESET): self._reset,
            ("POST", uris.CLEAR_PENDING): self._clear_pending,
            ("POST", uris.LC_STATUS): self._controller_status,
            ("PATCH", uris.SYSTEM): self._set_boot,
            ("PATCH", uris.PENDING): self._stage,
        }

    def answer(self, request: Request) -> Reply:
        try:
            with self._machine.lock:
                return self._route(request)
        except RefusedError as refusal:
            return refusal.reply

    def _route(self, request: Request) -> Reply:
        route = (request.method, request.path)
        if route == ("POST", uris.SESSIONS):
            return self._open_session(request)
        if route != ("GET", uris.ROOT):
            self._access.authenticate(request)
            if "busy" in self._machine.faults:
                raise RefusedError("SYS518")

        tree = uris.resources(self._machine, self._access.sessions)
        for service in self._services:
            merge(tree, service.resources())
        if request.method != "GET":
            return self._write(request, tree)
        if request.path not in tree:
            raise RefusedError("SYS403", request.path)
        return self._get(request, tree)

    def _write(self, request: Request, tree: dict[str, Json]) -> Reply:
        if request.method == "PATCH" and request.path in tree:
            _check_etag(request, tree[request.path])
        for service in self._services:
            if reply := service.write(request):
                return reply
        if writer := self._writers.get((request.method, request.path)):
            return writer(_body(request))
        if request.path not in tree:
            raise RefusedError("SYS403", request.path)
        if request.method == "DELETE":
            return self._delete(request.path)
        raise RefusedError("SYS402")

    def _get(self, request: Request, tree: dict[str, Json]) -> Reply:
        body = {"@odata.id": request.path, **tree[request.path]}
        if "Members" in body:
            query = parse_qs(request.query)
            start = int(query.get("$skip", ["0"])[0])
            end = start + self._machine.spec.page_size
            if end < len(body["Members"]):
                body["Members@odata.nextLink"] = f"{request.path}?$skip={end}"
            body["Members"] = body["Members"][start:end]
            if "$expand" in query:
                body["Members"] = [{**link, **tree[link["@odata.id"]]} for link in body["Members"]]
        return Reply(200, body, {"ETag": _etag(tree[request.path])})

    def _delete(self, path: str) -> Reply:
        collection, _, member = path.rpartition("/")
        if collection == uris.SESSIONS:
            self._access.close_session(member)
        elif collection == uris.JOBS:
            self._refuse_in_lockdown()
            self._machine.bios.delete_job(self._machine.bios.jobs[member])
        else:
            raise RefusedError("SYS402")
        return success()

    def _open_session(self, request: Request) -> Reply:
        body = _body(request)
        session_id = self._access.open_session(request.source, body.get("UserName"), body.get("Password"))
        uri = f"{uris.SESSIONS}/{session_id}"
        headers = {"Location": uri, "X-Auth-Token": self._access.sessions[session_id]}
        return Reply(201, {"@odata.id": uri, "Id": session_id}, headers)

    def _reset(self, body: Json) -> Reply:
        self._machine.reset(body.get("ResetType"))
        return Reply(204)

    def _set_boot(self, body: Json) -> Reply:
        self._refuse_in_lockdown()
        boot = body.get("Boot", {})
        for name in [*(body.keys() - {"Boot"}), *(boot.keys() - _BOOT_CHOICES.keys())]:
            raise RefusedError("PropertyUnknown", name)
        for name, value in boot.items():
            if value not in _BOOT_CHOICES[name]:
                raise RefusedError("SYS426", name, value)
        machine = self._machine
        machine.override_enabled = boot.get("BootSourceOverrideEnabled", machine.override_enabled)
        machine.override_target = boot.get("BootSourceOverrideTarget", machine.override_target)
        return success()

    def _stage(self, body: Json) -> Reply:
        self._refuse_in_lockdown()
        apply_time = body.get("@Redfish.SettingsApplyTime", {}).get("ApplyTime")
        if apply_time not in (None, "OnReset"):
            raise RefusedError("SYS426", "ApplyTime", apply_time)
        job = self._machine.bios.stage(body.get("Attributes", {}), create_job=apply_time is not None)
        return success({"Location": f"{uris.ROOT}/TaskService/Tasks/{job.id}"}, 202) if job else success()

    def _clear_pending(self, _: Json) -> Reply:
        self._refuse_in_lockdown()
        self._machine.bios.clear_pending()
        return success()

    def _controller_status(self, _: Json) -> Reply:
        machine = self._machine
        server = "InPOST" if machine.in_post else "OutOfPOST" if machine.powered else "PoweredOff"
        controller = "InUse" if "controller_busy" in machine.faults else "Ready"
        return Reply(200, {"LCStatus": controller, "ServerStatus": server})

    def _refuse_in_lockdown(self) -> None:
        if "lockdown" in self._machine.faults:
            raise RefusedError("SYS406")


def _body(request: Request) -> Json:
    if not isinstance(request.body, dict):
        raise RefusedError("MalformedJSON")
    return request.body


def _etag(resource: Json) -> str:
    return f'W/"gen-{zlib.crc32(json.dumps(resource).encode())}"'


def _check_etag(request: Request, resource: Json) -> None:
    if request.headers.get("If-Match", "*") not in ("*", _etag(resource)):
        raise RefusedError("PreconditionFailed")
