"""Prometheus, Alertmanager and the exporter of the controller's metrics, as components for `host_component`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from ansible.utils.vars import merge_hash

from ...module_utils._core.prometheus import FLEET_DIRECTORY, metric
from .._fleet.component_files import public_file, secret_file
from .client import NODE_EXPORTER
from .places import CONFIG, PORTS, TEMPLATES
from .settings import ServerSettings
from .targets import JOBS, Watched, target_groups

PACKAGES = ["prometheus", "prometheus-alertmanager", NODE_EXPORTER]
RULES = Path(__file__).with_name("rules.yml")
_FLEET_EXPORTER = "gpufleet-fleet-exporter.service"
_ROUTING = {
    # A fault that strikes many hosts is one message.
    "route": {"receiver": "on_call", "group_by": ["alertname"], "repeat_interval": "12h"},
    "receivers": [{"name": "on_call"}],
}


def alertmanager(settings: ServerSettings) -> dict[str, Any]:
    config = merge_hash(_ROUTING, settings.alertmanager_config or {})
    options = TEMPLATES.render("server/alertmanager.env", settings=settings, ports=PORTS)
    return {
        "name": "Alertmanager",
        "packages": ["prometheus-alertmanager"],
        "files": [
            public_file("/etc/default/prometheus-alertmanager", options),
            # Receivers hold webhook addresses and passwords.
            secret_file("/etc/prometheus/alertmanager.yml", yaml.safe_dump(config), group="prometheus"),
        ],
        "commands": ["amtool check-config /etc/prometheus/alertmanager.yml"],
        "services": ["prometheus-alertmanager"],
    }


def targets(watched: Sequence[Watched], buckets: Sequence[str]) -> dict[str, Any]:
    """Prometheus watches these files, so a new host needs no restart."""
    lines = {job: ",\n".join(map(json.dumps, target_groups(watched, job))) for job in JOBS}
    files = [public_file(f"{CONFIG}/targets/{job}.json", f"[\n{text}\n]\n") for job, text in lines.items()]
    wanted = metric(
        "write_back_wanted", "1 for a bucket that has write_back.", [({"bucket": each}, 1) for each in buckets]
    )
    files.append(public_file(f"{FLEET_DIRECTORY}/inventory.prom", wanted))
    return {"name": "Prometheus's targets", "files": files}


def prometheus(settings: ServerSettings, head: str, has_own_exporter: bool = False) -> dict[str, Any]:
    values = {"settings": settings, "ports": PORTS, "config": CONFIG, "head": head, "directory": FLEET_DIRECTORY}
    return {
        "name": "Prometheus",
        "packages": ["prometheus", NODE_EXPORTER],
        "unwanted_services": [f"{NODE_EXPORTER}.service"] if has_own_exporter else [],
        "files": [
            public_file("/etc/default/prometheus", TEMPLATES.render("server/prometheus.env", **values)),
            public_file("/etc/prometheus/prometheus.yml", TEMPLATES.render("server/prometheus.yml", **values)),
            public_file("/etc/prometheus/rules/gpufleet.yml", RULES.read_text(encoding="utf-8")),
            *TEMPLATES.unit_files("server", [_FLEET_EXPORTER], **values),
        ],
        "commands": ["promtool check config /etc/prometheus/prometheus.yml"],
        "services": ["prometheus", _FLEET_EXPORTER],
    }
