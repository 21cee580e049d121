"""The calls that create, read and edit records, without moving a machine through its life."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from . import documents
from .lifecycle import Lifecycle
from .machines import ADMIN, Link, Machine, Status
from .messages import API_ROOT, Reply, Request, invalid, refusal
from .region import Region

_POWER_PREFIX = "power_parameters_"
_REQUIRED_POWER_PARAMETERS = {"power_address": "address", "power_user": "user", "power_pass": "password"}
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_LINKABLE = (Status.NEW, Status.READY, Status.FAILED_TESTING, Status.ALLOCATED, Status.BROKEN)
_FILTERS: dict[str, Callable[[Machine], str]] = {
    "id": lambda machine: machine.system_id,
    "hostname": lambda machine: machine.hostname,
    "mac_address": lambda machine: machine.mac,
    "status": lambda machine: machine.status.name.lower(),
}


class RecordsApi:
    def __init__(self, region: Region, lifecycle: Lifecycle) -> None:
        self._region = region
        self._lifecycle = lifecycle

    def list_machines(self, request: Request) -> Any:
        if unknown := request.query.keys() - _FILTERS.keys():
            raise invalid(**dict.fromkeys(unknown, "No such constraint."))
        return [
            documents.machine(self._region, machine)
            for machine in self._region.machines.values()
            if all(_FILTERS[name](machine) in values for name, values in request.query.items())
        ]

    def create(self, request: Request) -> Any:
        mac, hostname = request.value("mac_addresses").lower(), request.value("hostname")
        if (architecture := request.value("architecture")) != documents.ARCHITECTURE:
            raise invalid(
                architecture=f"'{architecture}' is not a valid architecture.  "
                f"It should be one of: '{documents.ARCHITECTURE}'."
            )
        problems = self._hostname_problems(hostname) if hostname else {}
        if not re.fullmatch(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", mac):
            problems["mac_addresses"] = f"'{mac}' is not a valid MAC address."
        elif holder := self._region.by_mac(mac):
            problems["mac_addresses"] = f"MAC address {mac} already in use on {holder.hostname}."
        if problems:
            raise invalid(**problems)
        power_type = request.value("power_type")
        parameters = _power_parameters(request, power_type, {})

        machine = self._region.add(mac, hostname)
        machine.power_type, machine.power_parameters = power_type, parameters
        if request.flag("deployed"):
            machine.status, machine.owner = Status.DEPLOYED, ADMIN
        elif request.flag("commission", default=True) and power_type:
            self._lifecycle.commission(machine, run_tests=True)
        return documents.machine(self._region, machine)

    def read(self, request: Request, machine: Machine) -> Any:
        return documents.machine(self._region, machine)

    def update(self, request: Request, machine: Machine) -> Any:
        hostname = request.value("hostname", machine.hostname)
        if hostname != machine.hostname and (problems := self._hostname_problems(hostname)):
            raise invalid(**problems)
        power_type = request.value("power_type", machine.power_type)
        kept = machine.power_parameters if power_type == machine.power_type else {}
        machine.power_parameters = _power_parameters(request, power_type, kept)
        machine.hostname, machine.power_type = hostname, power_type
        return documents.machine(self._region, machine)

    def delete(self, request: Request, machine: Machine) -> Any:
        del self._region.machines[machine.system_id]
        machine.epoch += 1
        return Reply(204)

    def power_parameters(self, request: Request, machine: Machine) -> Any:
        return machine.power_parameters

    def all_power_parameters(self, request: Request) -> Any:
        wanted = request.query.get("id", self._region.machines)
        return {key: machine.power_parameters for key, machine in self._region.machines.items() if key in wanted}

    def link_subnet(self, request: Request, machine: Machine, interface_id: str) -> Any:
        if int(interface_id) != machine.interface_id:
            raise refusal(404, "No Interface matches the given query.")
        if machine.status not in _LINKABLE:
            raise refusal(
                409, "Cannot link subnet interface because the machine is not New, Ready, Allocated, or Broken."
            )
        mode = request.value("mode").lower()
        if mode not in ("auto", "static"):
            raise invalid(mode=f"'{mode}' is not a valid mode.")
        if request.value("subnet") not in (str(documents.SUBNET_ID), str(self._region.subnet)):
            raise invalid(subnet="Select a valid choice. That choice is not one of the available choices.")
        address = request.value("ip_address") or self._region.free_address() if mode == "static" else None
        kept = [] if request.flag("force") else machine.links
        if address:
            others = [other.links for other in self._region.machines.values() if other is not machine]
            self._check_static(address, [link for links in (kept, *others) for link in links])
        machine.links = [*kept, Link(self._region.next_id(), mode, address)]
        return documents.interface(self._region, machine)

    def events(self, request: Request) -> Any:
        lowest = _LEVELS.index(request.query.get("level", ["INFO"])[0])
        found = [
            documents.event(machine, event)
            for machine in self._region.machines.values()
            if machine.system_id in request.query.get("id", [machine.system_id])
            for event in machine.events
            if _LEVELS.index(event.level) >= lowest
        ]
        newest = sorted(found, key=lambda event: -event["id"])[: int(request.query.get("limit", ["100"])[0])]
        uri = f"{API_ROOT}events/?op=query"
        return {
            "count": len(newest),
            "events": newest,
            "next_uri": f"{uri}&after={newest[0]['id']}" if newest else None,
            "prev_uri": f"{uri}&before={newest[-1]['id']}" if newest else None,
        }

    def script_results(self, request: Request, machine: Machine, kind: str) -> Any:
        if kind not in machine.scripts:
            raise invalid(id=f'Unknown id "current-{kind}"')
        names = request.query["filters"][0].split(",") if "filters" in request.query else list(machine.scripts[kind])
        return documents.script_set(machine, kind, names, with_output="include_output" in request.query)

    def _hostname_problems(self, hostname: str) -> dict[str, str]:
        if not re.fullmatch(r"[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?", hostname):
            return {"hostname": f"Host label contains invalid characters: '{hostname}'."}
        if self._region.by_hostname(hostname):
            return {"hostname": "Node with this Hostname already exists."}
        return {}

    def _check_static(self, address: str, links: list[Link]) -> None:
        if ip_address(address) not in self._region.subnet:
            raise invalid(ip_address=f"IP address is not in the given subnet '{self._region.subnet}'.")
        if self._region.is_dynamic(address):
            limits = " to ".join(self._region.spec.dynamic_range or ())
            raise invalid(ip_address=f"IP address is inside a dynamic range {limits}.")
        if any(link.address == address for link in links):
            raise refusal(404, "IP address is already in use.")


def _power_parameters(request: Request, power_type: str, kept: dict[str, str]) -> dict[str, str]:
    sent = (name for name in request.form if name.startswith(_POWER_PREFIX))
    parameters = kept | {name.removeprefix(_POWER_PREFIX): request.value(name) for name in sent}
    if power_type != "redfish":
        return parameters
    for name, label in _REQUIRED_POWER_PARAMETERS.items():
        if not parameters.get(name):
            raise invalid(power_parameters=f"Redfish {label}: This field is required.")
    if "/" in parameters["power_address"]:
        raise refusal(500, "IPAddress() does not support netmasks or subnet prefixes! See documentation for details.")
    return {"node_id": "", **parameters}
