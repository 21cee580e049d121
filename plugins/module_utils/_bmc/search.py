"""Look for Redfish services. No credentials come here."""

from __future__ import annotations

import ipaddress
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from .._core.errors import FleetError
from .._core.fanout import fan_out
from .address import parse_address
from .entry import AnonymousClient
from .identity import Identity, read_identity
from .leases import Lease, current_leases, read_leases

MAX_ADDRESSES = 16384
_PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class Search:
    port: int
    addresses: list[str] = field(default_factory=list)
    subnets: list[str] = field(default_factory=list)
    lease_files: list[str] = field(default_factory=list)
    macs: list[str] = field(default_factory=list)
    """Of all the leases, only these are probed."""


@dataclass
class Sightings:
    """Addresses are spelt as in `bmc_address`."""

    services: dict[str, Identity] = field(default_factory=dict)
    leases: dict[str, str] = field(default_factory=dict)
    """MAC addresses by address."""
    problems: list[str] = field(default_factory=list)


def search(wanted: Search, timeout: float) -> Sightings:
    def on_port(host: str) -> str:
        return host if wanted.port == 443 else f"{host}:{wanted.port}"

    leases: list[Lease] = []
    problems = []
    for path in wanted.lease_files:
        try:
            leases += read_leases(Path(path).expanduser())
        except FleetError as error:
            problems.append(str(error))
    leased = {on_port(host): mac for host, mac in current_leases(leases, time.time()).items()}

    macs = set(wanted.macs)
    addresses = [
        *wanted.addresses,
        *(address for address, mac in leased.items() if mac in macs),
        *(on_port(str(host)) for subnet in parse_subnets(wanted.subnets) for host in subnet.hosts()),
    ]
    probes = fan_out({address: address for address in addresses}, lambda at: _probe(at, timeout), _PROBES_AT_ONCE)
    return Sightings(probes.results, leased, problems)


def parse_subnets(texts: Iterable[str]) -> list[ipaddress.IPv4Network]:
    try:
        subnets = list(dict.fromkeys(ipaddress.IPv4Network(str(text).strip()) for text in texts))
    except ValueError as error:
        raise FleetError(f"bmc_discovery_subnets takes IPv4 subnets, such as 10.0.0.0/22: {error}.") from None
    size = sum(subnet.num_addresses for subnet in subnets)
    if size > MAX_ADDRESSES:
        raise FleetError(
            f"bmc_discovery_subnets has {size:,} addresses, and at most {MAX_ADDRESSES:,} are probed. "
            "Name only the range that the BMCs are in, or use bmc_lease_files."
        )
    return subnets


def _probe(address: str, timeout: float) -> Identity:
    with closing(AnonymousClient(parse_address(address), timeout)) as client:
        root = client.get("/redfish/v1/")
    if "RedfishVersion" not in root:
        raise FleetError(f"{address} is not a Redfish service.")
    return read_identity(root)
