"""The calls that move a machine from one status to another."""

import base64
from dataclasses import replace
from typing import Any

from . import documents
from .lifecycle import Lifecycle
from .machines import ADMIN, Machine, Status
from .messages import Request, invalid, refusal
from .region import Region
from .spec import Fault, Installation

_COMMISSIONABLE = (Status.NEW, Status.FAILED_COMMISSIONING, Status.READY, Status.BROKEN)
_ABORTABLE = (Status.COMMISSIONING, Status.DEPLOYING, Status.DISK_ERASING, Status.TESTING)
_RELEASABLE = (
    Status.RESERVED,
    Status.DEPLOYED,
    Status.BROKEN,
    Status.DEPLOYING,
    Status.ALLOCATED,
    Status.FAILED_DEPLOYMENT,
    Status.RELEASING_FAILED,
    Status.FAILED_DISK_ERASING,
)
_VERSIONS = {"focal": "20.04", "jammy": "22.04", "noble": "24.04"}


class OperationsApi:
    def __init__(self, region: Region, lifecycle: Lifecycle) -> None:
        self._region = region
        self._lifecycle = lifecycle

    def commission(self, request: Request, machine: Machine) -> Any:
        if machine.status not in _COMMISSIONABLE:
            raise invalid(__all__="Commission is not available because of the current state of the node.")
        if not machine.power_type:
            raise invalid(__all__="Unconfigured power type. Please configure the power type and try again.")
        self._need_rack(machine)
        machine.skip_networking = request.flag("skip_networking")
        self._lifecycle.commission(machine, run_tests=request.value("testing_scripts") != "none")
        return documents.machine(self._region, machine)

    def allocate(self, request: Request) -> Any:
        wanted = request.value("system_id")
        ready = (machine for machine in self._region.machines.values() if machine.status is Status.READY)
        machine = next((machine for machine in ready if wanted in ("", machine.system_id)), None)
        if machine is None:
            raise refusal(409, f"No machine with system ID {wanted} available." if wanted else "No machine available.")
        machine.owner = ADMIN
        self._region.move(machine, Status.ALLOCATED)
        return {**documents.machine(self._region, machine), "constraints_by_type": {}}

    def deploy(self, request: Request, machine: Machine) -> Any:
        if machine.status not in (Status.READY, Status.ALLOCATED):
            raise refusal(409, f"Can't deploy a machine that is in the '{machine.status.label}' state")
        if request.is_json:
            # MAAS answers 200 and reads none of it.
            request = replace(request, form={})
        series = self._release_to_deploy(request)
        kernel = _kernel_to_deploy(request, series, machine)
        if not machine.links:
            raise invalid(network="Node must be configured to use a network")
        if machine.root_disk is None:
            raise invalid(storage="Mount the root '/' filesystem to be able to deploy this node.")
        user_data = base64.b64decode(request.value("user_data")).decode()
        self._need_rack(machine)
        for link in machine.links:
            link.address = link.address or self._region.free_address()
            if link.address is None:
                raise refusal(503, f"{machine.system_id}: Unable to allocate static IP due to address exhaustion.")
        machine.hwe_kernel = kernel
        keys = list(self._region.ssh_keys)
        self._lifecycle.deploy(machine, Installation(machine.hostname, machine.addresses[0], series, keys, user_data))
        return documents.machine(self._region, machine)

    def release(self, request: Request, machine: Machine) -> Any:
        if machine.status in _RELEASABLE:
            self._need_rack(machine)
            # With that setting, `erase=false` counts for nothing.
            erase = request.flag("erase") or bool(self._region.config.get("enable_disk_erasing_on_release"))
            self._lifecycle.release(machine, erase)
        elif machine.status not in (Status.READY, Status.RELEASING):
            raise refusal(409, f"Machine cannot be released in its current state ('{machine.status.label}').")
        return documents.machine(self._region, machine)

    def abort(self, request: Request, machine: Machine) -> Any:
        if machine.status not in _ABORTABLE:
            raise refusal(
                409, f"Cannot abort in current state: node {machine.system_id} is in state {machine.status.label}."
            )
        still_the_old_status = documents.machine(self._region, machine)
        self._lifecycle.abort(machine)
        return still_the_old_status

    def mark_broken(self, request: Request, machine: Machine) -> Any:
        if machine.owner != ADMIN:
            raise refusal(403)
        machine.owner, machine.distro_series, machine.hwe_kernel = None, "", None
        self._region.move(machine, Status.BROKEN)
        self._lifecycle.power_off(machine)
        return documents.machine(self._region, machine)

    def mark_fixed(self, request: Request, machine: Machine) -> Any:
        if machine.status is not Status.BROKEN:
            raise refusal(409, "Can't mark a non-broken node as 'Ready'.")
        self._region.move(machine, Status.DEPLOYED if machine.previous_status is Status.DEPLOYED else Status.READY)
        return documents.machine(self._region, machine)

    def lock(self, request: Request, machine: Machine) -> Any:
        if machine.status not in (Status.DEPLOYED, Status.DEPLOYING):
            raise refusal(409, "Can't lock, node is not deployed")
        machine.locked = True
        return documents.machine(self._region, machine)

    def unlock(self, request: Request, machine: Machine) -> Any:
        machine.locked = False
        return documents.machine(self._region, machine)

    def _release_to_deploy(self, request: Request) -> str:
        series = request.value("distro_series").removeprefix("ubuntu/") or self._region.releases[0]
        if series not in self._region.releases:
            choices = ", ".join(f"'ubuntu/{release}'" for release in self._region.releases)
            raise invalid(
                distro_series=f"'{series}' is not a valid distro_series.  It should be one of: '', {choices}."
            )
        return series

    def _need_rack(self, machine: Machine) -> None:
        if self._region.has_fault(Fault.RACK_DISCONNECTED):
            raise refusal(503, f"No rack controllers can access the BMC of node {machine.hostname}", retry_after=10)


def _kernel_to_deploy(request: Request, series: str, machine: Machine) -> str:
    version = _VERSIONS.get(series, series)
    asked = request.value("hwe_kernel")
    if asked not in ("", f"ga-{version}", f"hwe-{version}"):
        raise invalid(hwe_kernel=f"{asked} is not available for ubuntu/{series} on {documents.ARCHITECTURE}.")
    return asked or machine.hwe_kernel or f"ga-{version}"
