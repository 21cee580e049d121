"""What Prometheus scrapes, from the inventory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.errors import FleetError
from ...module_utils._core.prometheus import label
from .._fleet.service_hosts import ServiceHost, read_host
from .._fleet.variables import HostVariables
from .places import PORTS

JOBS = ("node", "jobs", "dcgm")


@dataclass(frozen=True)
class Watched:
    host: ServiceHost
    rack: str
    has_agent: bool
    jobs: list[str]


def read_watched(hosts: Iterable[HostVariables]) -> list[Watched]:
    found = []
    for host in sorted(hosts, key=lambda host: host.name):
        try:
            if host.flag("observability_enabled", True):
                found.append(_watched(host))
        except FleetError as error:
            raise FleetError(f"{host.name}: {error}") from None
    return found


def target_groups(watched: Iterable[Watched], job: str) -> list[dict[str, Any]]:
    """For `file_sd_configs`."""
    return [
        {
            "targets": [each.host.at(PORTS[job])],
            "labels": {"instance": each.host.name, "rack": each.rack, "agent": str(each.has_agent).lower()},
        }
        for each in watched
        if job in each.jobs
    ]


def buckets_written_back(hosts: Iterable[HostVariables]) -> list[str]:
    """The mirror's own module refuses settings that are malformed."""
    listed = (host.get("file_mirror_buckets", []) for host in hosts if _is_a_watched_mirror(host))
    buckets = (bucket for own in listed if isinstance(own, list) for bucket in own if isinstance(bucket, dict))
    return sorted({str(bucket.get("name")).strip() for bucket in buckets if bucket.get("write_back")})


def _is_a_watched_mirror(host: HostVariables) -> bool:
    return "mirrors" in host.groups and host.flag("observability_enabled", True)


def _watched(host: HostVariables) -> Watched:
    is_gpu_node = "gpu_nodes" in host.groups
    has = {
        "node": True,
        "jobs": host.flag("observability_node_exporter", True),
        "dcgm": host.flag("observability_dcgm_exporter", is_gpu_node and host.flag("gpu_driver_enabled", True)),
    }
    rack, has_agent = label(host.text("node_rack") or ""), is_gpu_node and host.flag("health_enabled", True)
    return Watched(read_host(host), rack, has_agent, [job for job in JOBS if has[job]])
