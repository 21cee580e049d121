"""Hosts that serve the others, and where the cluster reaches them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...module_utils._core.errors import FleetError
from .variables import HostVariables


@dataclass(frozen=True)
class ServiceHost:
    name: str
    address: str

    @property
    def ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
        try:
            return ipaddress.ip_address(self.address)
        except ValueError:
            return None

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.address

    def at(self, port: int) -> str:
        return f"[{self.address}]:{port}" if self.is_ipv6 else f"{self.address}:{port}"


def read_hosts(names: Sequence[str], variables_of: Callable[[str], HostVariables]) -> list[ServiceHost]:
    """Sorted, since `--limit` and the order of the inventory must not change who is first."""
    return [read_host(variables_of(name)) for name in sorted(set(names))]


def read_host(variables: HostVariables) -> ServiceHost:
    host = ServiceHost(variables.name, variables.first_text("node_address", "ansible_host") or variables.name)
    if host.ip is None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", host.address):
        raise FleetError(f"{host.address!r} is no address or host name. Set node_address for {host.name}.")
    return host


def find_host(hosts: Sequence[ServiceHost], name: str, group: str) -> ServiceHost:
    for host in hosts:
        if host.name == name:
            return host
    raise FleetError(f"{name} is not one of the hosts of this service. Put it in the group {group}.")
