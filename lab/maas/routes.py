"""Find the call that a request means, check that it is allowed, and make it."""

import re
from collections.abc import Callable
from typing import Any

from .lifecycle import Lifecycle
from .messages import API_ROOT, RefusalError, Reply, Request, refusal
from .oauth import Gatekeeper
from .operations_api import OperationsApi
from .records_api import RecordsApi
from .region import Region
from .site_api import SiteApi
from .spec import Fault
from .storage_api import StorageApi

Call = Callable[..., Any]


class Router:
    def __init__(self, region: Region, lifecycle: Lifecycle) -> None:
        self._region = region
        self._gatekeeper = Gatekeeper(region.spec.api_key, region.spec.clock_offset_seconds)
        records, operations = RecordsApi(region, lifecycle), OperationsApi(region, lifecycle)
        storage = StorageApi(region)
        self._routes: dict[str, dict[tuple[str, str | None], Call]] = {
            **SiteApi(region).routes(),
            "events/": {("GET", "query"): records.events},
            "machines/": {
                ("GET", None): records.list_machines,
                ("GET", "power_parameters"): records.all_power_parameters,
                ("POST", None): records.create,
                ("POST", "allocate"): operations.allocate,
            },
            r"machines/(\w+)/": {
                ("GET", None): records.read,
                ("PUT", None): records.update,
                ("DELETE", None): records.delete,
                ("GET", "power_parameters"): records.power_parameters,
                ("POST", "commission"): operations.commission,
                ("POST", "deploy"): operations.deploy,
                ("POST", "release"): operations.release,
                ("POST", "abort"): operations.abort,
                ("POST", "mark_broken"): operations.mark_broken,
                ("POST", "mark_fixed"): operations.mark_fixed,
                ("POST", "lock"): operations.lock,
                ("POST", "unlock"): operations.unlock,
                ("POST", "set_storage_layout"): storage.set_layout,
            },
            r"nodes/(\w+)/blockdevices/(\d+)/": {
                ("POST", "set_boot_disk"): storage.set_boot_disk,
                ("DELETE", None): storage.delete_disk,
            },
            r"nodes/(\w+)/interfaces/(\d+)/": {("POST", "link_subnet"): records.link_subnet},
            r"nodes/(\w+)/results/current-(\w+)/": {("GET", None): records.script_results},
        }

    def answer(self, request: Request, authorization: str | None) -> Reply:
        try:
            with self._region.lock:
                answer = self._call(request, authorization)
                return answer if isinstance(answer, Reply) else Reply.of(answer)
        except RefusalError as refused:
            return refused.reply

    def _call(self, request: Request, authorization: str | None) -> Any:
        calls, path_arguments = self._resource(request.path)
        call = calls.get((request.method, request.op))
        if authorization:
            self._gatekeeper.check(authorization)
        # Without a key, a request goes to the anonymous handlers, which know almost no call. Hence 400, not 401.
        if call is None or not (authorization or request.path.endswith("/version/")):
            raise refusal(400, f"Unrecognised signature: method={request.method} op={request.op}")
        is_write = request.method != "GET"
        if is_write and self._region.has_fault(Fault.DATABASE_CONFLICT):
            raise refusal(409, retry_after=5)
        if not path_arguments or not request.path.startswith((f"{API_ROOT}machines/", f"{API_ROOT}nodes/")):
            return call(request, *path_arguments)
        machine = self._region.machines.get(path_arguments[0])
        if machine is None:
            raise refusal(404, "No Machine matches the given query.")
        if is_write and machine.locked and request.op != "unlock":
            raise refusal(403)
        return call(request, machine, *path_arguments[1:])

    def _resource(self, path: str) -> tuple[dict[tuple[str, str | None], Call], tuple[str, ...]]:
        for pattern, calls in self._routes.items():
            if match := re.fullmatch(re.escape(API_ROOT) + pattern, path):
                return calls, match.groups()
        raise refusal(404, f"Unknown API endpoint: {path}.")
