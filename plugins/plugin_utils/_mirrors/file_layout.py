"""Which of the file mirror's hosts runs what, on which ports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils._core.errors import FleetError
from .._fleet.service_hosts import ServiceHost

_VOTERS = 3
_PARTS = ("gateway", "filer", "volume", "master", "etcd", "etcd_peer")
_TO_GRPC = 10000
_HIGHEST_PORT = 65535


@dataclass(frozen=True)
class Layout:
    hosts: Sequence[ServiceHost]
    front_port: int

    def __post_init__(self) -> None:
        if 1 < len(self.hosts) < _VOTERS:
            raise FleetError(
                "Two hosts cannot elect a leader once one has died. Give the file mirror one host, or three or more, "
                "with file_mirror_hosts."
            )
        if max(self.inner_ports) > _HIGHEST_PORT:
            raise FleetError(f"The port {self.front_port} is too high: SeaweedFS also uses those {_TO_GRPC} above it.")
        for host in self.hosts:
            if host.ip is None:
                raise FleetError(f"The file mirror's firewall needs an IP address for {host.name}. Set node_address.")

    @property
    def is_replicated(self) -> bool:
        return len(self.hosts) > 1

    @property
    def voters(self) -> Sequence[ServiceHost]:
        """They run a master each, and etcd if there are several."""
        return self.hosts[:_VOTERS]

    def port(self, part: str) -> int:
        return self.front_port + 1 + _PARTS.index(part)

    def of_voters(self, part: str) -> list[str]:
        return [host.at(self.port(part)) for host in self.voters]

    @property
    def ports_of_data(self) -> list[int]:
        """All but etcd's, whose members notice a silence by themselves."""
        return [self.port(part) + offset for offset in (0, _TO_GRPC) for part in _PARTS[:4]]

    @property
    def inner_ports(self) -> list[int]:
        return sorted([*self.ports_of_data, *map(self.port, _PARTS[4:])])
