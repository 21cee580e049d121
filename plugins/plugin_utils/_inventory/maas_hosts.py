"""MAAS's machines as hosts. What is read from MAAS is cut down to variables at once, since a cache may keep it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.identifiers import unless_placeholder
from ...module_utils._maas.api import MaasApi
from ...module_utils._maas.client import MaasClient, RefusedError
from ...module_utils._maas.machine import Machine, read_machine
from .._sheets.servers.grouping import ROLE_GROUPS, group_name

Variables = dict[str, Any]

_POWERED_BY_A_BMC = ("redfish", "ipmi")
_TAGGED = {"node_rack": "rack[-_](.+)", "node_unit": "unit[-_]([0-9]+)", "node_profile": "profile[-_](.+)"}


def as_query(filters: Mapping[str, Any]) -> dict[str, list[str]]:
    query = {}
    for name, value in filters.items():
        values = value if isinstance(value, list) else [value]
        if name in ("op", "path"):
            raise FleetError(f"{name} is not one of MAAS's filters. Take it out of `filters`.")
        if not values or any(each in (None, "") for each in values):
            raise FleetError(f"The filter {name} is empty, so MAAS would list every machine. Give it a value.")
        query[str(name)] = [str(each) for each in values]
    return query


def list_machines(client: MaasClient, query: Mapping[str, list[str]], read_bmcs: bool) -> dict[str, Variables]:
    """By host name, in order."""
    try:
        documents = sorted(client.read("machines/", **query), key=lambda document: document["hostname"])
    except RefusedError as error:
        raise FleetError(f"{error} Check `filters`." if query else str(error)) from None
    machines = {document["hostname"]: _variables(document) for document in documents}
    if read_bmcs:
        names = {each["system_id"]: each["hostname"] for each in documents if each["power_type"] in _POWERED_BY_A_BMC}
        for system_id, power in MaasApi(client).power_parameters(names).items():
            login = {"bmc_address": power.get("power_address"), "bmc_username": power.get("power_user")}
            # An address with @ in it holds a password.
            if login["bmc_address"] and "@" not in login["bmc_address"]:
                machines[names[system_id]].update({name: value for name, value in login.items() if value})
    return machines


def groups_of(variables: Variables, default_groups: Sequence[str]) -> list[str]:
    tags = variables["maas_tags"]
    kinds = {"rack": "node_rack", "maas_status": "maas_status", "maas_pool": "maas_pool", "maas_zone": "maas_zone"}
    return [
        *([group for group in ROLE_GROUPS if group in tags] or default_groups),
        *(group_name(prefix, variables[name]) for prefix, name in kinds.items() if name in variables),
        *(group_name("maas_tag", tag) for tag in tags),
    ]


def _variables(document: Mapping[str, Any]) -> Variables:
    machine = read_machine(document)
    tags = sorted(document.get("tag_names") or [])
    variables = {
        "ansible_host": _lasting_address(machine, document) or document.get("fqdn"),
        "node_mac": machine.boot_mac,
        "node_serial": _serial(machine),
        **{name: _from_tags(machine.hostname, tags, name) for name in _TAGGED},
        "maas_system_id": machine.system_id,
        "maas_status": machine.status.key,
        "maas_pool": (document.get("pool") or {}).get("name"),
        "maas_zone": (document.get("zone") or {}).get("name"),
        "maas_tags": tags,
    }
    return {name: value for name, value in variables.items() if value is not None}


def _serial(machine: Machine) -> str | None:
    """Words, such as "System Serial Number", are none either. As `node_serial` they would have its BMC refused."""
    serial = unless_placeholder(machine.serial)
    return serial if serial and " " not in serial else None


def _lasting_address(machine: Machine, document: Mapping[str, Any]) -> str | None:
    """A deployment makes it the boot interface's static address, so a lease or another port's will not do."""
    if machine.has_os:
        return next(iter(machine.addresses), None)
    links = (document.get("boot_interface") or {}).get("links") or []
    return next((link.get("ip_address") for link in links if link["mode"] == "static"), None)


def _from_tags(hostname: str, tags: list[str], variable: str) -> str | int | None:
    matches = [match for tag in tags if (match := re.fullmatch(_TAGGED[variable], tag))]
    if len(matches) > 1:
        both = " and ".join(match[0] for match in matches)
        raise FleetError(f"{hostname} has the tags {both}, which each set {variable}. Keep one of them in MAAS.")
    if not matches:
        return None
    return int(matches[0][1]) if variable == "node_unit" else matches[0][1]
