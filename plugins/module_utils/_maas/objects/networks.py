"""Addresses as the user wrote them, and the subnets and ranges that MAAS has."""

from __future__ import annotations

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Union

from ..._core.errors import FleetError
from ..client import MaasClient
from .plan import Document, NotYetError

Address = Union[IPv4Address, IPv6Address]
Network = Union[IPv4Network, IPv6Network]


@dataclass(frozen=True)
class Span:
    start: Address
    end: Address

    @classmethod
    def of(cls, limits: Document) -> Span:
        span = cls(parse_address(limits["start_ip"], "start_ip"), parse_address(limits["end_ip"], "end_ip"))
        if span.start.version != span.end.version or span.size < 1:
            raise FleetError(f"{span} is no range: start_ip must not come after end_ip, and both must be of one kind.")
        return span

    @property
    def size(self) -> int:
        return int(self.end) - int(self.start) + 1

    def __contains__(self, address: Address) -> bool:
        return address.version == self.start.version and int(self.start) <= int(address) <= int(self.end)

    def overlaps(self, other: Span) -> bool:
        return other.start in self or self.start in other

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"


def parse_address(text: str, option: str) -> Address:
    try:
        return ip_address(text.strip())
    except ValueError:
        raise FleetError(f"{option} must be an IP address, not {text!r}.") from None


def parse_network(text: str, option: str) -> Network:
    try:
        network = ip_network(text.strip(), strict=False)
    except ValueError:
        network = None
    if network is None or "/" not in text:
        raise FleetError(f"{option} must be a network such as 10.0.0.0/22, not {text!r}.")
    if ip_address(text.strip().partition("/")[0]) != network.network_address:
        raise FleetError(f"{option} {text} is an address within a network. Did you mean {network}?")
    return network


def network_of(subnet: Document) -> Network:
    return ip_network(subnet["cidr"], strict=False)


def find_subnet(subnets: list[Document], network: Network) -> Document | None:
    return next((subnet for subnet in subnets if network_of(subnet) == network), None)


def require_subnet(subnets: list[Document], network: Network) -> Document:
    subnet = find_subnet(subnets, network)
    if subnet is None:
        raise NotYetError(f"MAAS has no subnet {network}; it has {listing(subnets)}. Add it with maas_subnet.")
    return subnet


def listing(subnets: list[Document]) -> str:
    return ", ".join(subnet["cidr"] for subnet in subnets) or "none"


def dynamic_ranges_on(client: MaasClient, vlan: Document) -> list[Document]:
    ranges = client.read("ipranges/")
    return [found for found in ranges if found["type"] == "dynamic" and found["subnet"]["vlan"]["id"] == vlan["id"]]


def serves_dhcp(vlan: Document) -> bool:
    return bool(vlan["dhcp_on"] or vlan["relay_vlan"])
