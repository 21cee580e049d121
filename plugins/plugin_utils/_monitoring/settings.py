"""The options of `monitoring_server`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._core import schema
from .._fleet.service_hosts import ServiceHost
from . import readers

GRAFANA_URL = "https://apt.grafana.com"


@dataclass(frozen=True)
class ServerSettings:
    scrape_interval: str = schema.required(readers.duration)
    retention: str = schema.required(readers.duration)
    retention_size: int = schema.required(schema.size)
    listen_address: str = schema.required(readers.ip_address)
    journals: bool = schema.required(schema.flag)
    journal_size: int = schema.required(readers.journal_size)
    grafana_repository_url: str = schema.required(schema.text)
    alertmanager_config: Mapping[str, Any] | None = schema.optional(schema.anything)
    cluster_address: str | None = schema.optional(readers.ip_address)
    grafana_password: str | None = schema.optional(schema.secret)
    grafana_address: str | None = schema.optional(readers.ip_address)

    @property
    def listener(self) -> ServiceHost:
        return ServiceHost("", self.listen_address)

    @property
    def local(self) -> ServiceHost:
        """Where the head node itself reaches Prometheus and Alertmanager."""
        return ServiceHost("", {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.listen_address, self.listen_address))
