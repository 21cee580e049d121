"""Grafana and its dashboards, as components for `host_component`."""

from __future__ import annotations

import json
import re
from typing import Any

from .._fleet.component_files import UNITS, public_file, secret_file
from .dashboards import DASHBOARDS
from .panels import dashboard_json
from .places import CONFIG, PORTS, TEMPLATES
from .settings import ServerSettings

PACKAGES = ["grafana"]
_DIRECTORY = f"{CONFIG}/dashboards"
_ENVIRONMENT = f"{CONFIG}/grafana.env"
_PROVISIONING = "/etc/grafana/provisioning"


def repository(url: str) -> dict[str, str]:
    return {"name": "grafana", "url": url, "key_url": f"{url.rstrip('/')}/gpg.key", "suite": "stable main"}


def dashboards() -> dict[str, Any]:
    """Also where Grafana is not ours to install: any other can import them."""
    texts = {each.name: json.dumps(dashboard_json(each), indent=1) + "\n" for each in DASHBOARDS}
    files = [public_file(f"{_DIRECTORY}/{name}.json", text) for name, text in texts.items()]
    return {"name": "dashboards", "files": files, "owned_directories": [_DIRECTORY]}


def grafana(settings: ServerSettings, password: str) -> dict[str, Any]:
    values = {"settings": settings, "ports": PORTS, "directory": _DIRECTORY, "environment": _ENVIRONMENT}
    escaped = re.sub(r'["\\$`]', r"\\\g<0>", password)
    return {
        "name": "Grafana",
        "repositories": [repository(settings.grafana_repository_url)],
        "packages": PACKAGES,
        "files": [
            secret_file(_ENVIRONMENT, TEMPLATES.render("grafana/grafana.env", password=escaped, **values)),
            public_file(f"{UNITS}/grafana-server.service.d/gpufleet.conf", TEMPLATES.render("grafana/unit", **values)),
            *(
                public_file(f"{_PROVISIONING}/{kind}/gpufleet.yaml", TEMPLATES.render(f"grafana/{kind}", **values))
                for kind in ("datasources", "dashboards")
            ),
        ],
        "services": ["grafana-server"],
    }
