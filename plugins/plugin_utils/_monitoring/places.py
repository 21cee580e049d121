"""Where the parts of monitoring listen and keep their files."""

from __future__ import annotations

from pathlib import Path

from .._fleet.component_files import Templates
from .._fleet.service_hosts import ServiceHost

PORTS = {
    "node": 9100,
    "jobs": 9101,
    "fleet": 9102,
    "dcgm": 9400,
    "prometheus": 9090,
    "alertmanager": 9093,
    "grafana": 3000,
    "journals": 19532,
}
CONFIG = "/etc/gpufleet/monitoring"
JOURNALS = "/var/log/gpufleet-journals"
EVERY_ADDRESS = "0.0.0.0"
TEMPLATES = Templates(Path(__file__).with_name("templates"))


def listener(host: ServiceHost, chosen: str | None) -> ServiceHost:
    """Where a service for the cluster listens. A name or a public address may be none of the host's own."""
    if chosen:
        return ServiceHost(host.name, chosen)
    if host.ip is not None and host.ip.is_private:
        return host
    return ServiceHost(host.name, "::" if host.is_ipv6 else EVERY_ADDRESS)
