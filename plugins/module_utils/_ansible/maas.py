"""The options that the MAAS modules share, and the connection that they describe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.parameters import env_fallback

from .._core.errors import FleetError
from .._core.steps import Target
from .._maas.api import MaasApi
from .._maas.client import MaasClient
from .fleet import FLEET_OPTIONS

MAAS_OPTIONS: dict[str, Any] = {
    **FLEET_OPTIONS,
    "url": {"type": "str", "fallback": (env_fallback, ["MAAS_URL"])},
    "api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["MAAS_API_KEY"])},
    "validate_certs": {"type": "bool", "default": True},
    "ca_path": {"type": "path"},
    "timeout": {"type": "float", "default": 60},
    "mac": {"type": "str"},
}


def connect(module: AnsibleModule, targets: Mapping[str, Target]) -> MaasApi:
    # The action moves the option into the targets, so what is left among the options came from the environment.
    return MaasApi(make_client(module, next(iter(targets.values())).fields.get("api_key")))


def make_client(module: AnsibleModule, api_key: str | None = None) -> MaasClient:
    options = module.params
    api_key = api_key or options["api_key"]
    if not options["url"] or not api_key:
        raise FleetError("Set url and api_key, or MAAS_URL and MAAS_API_KEY on the host that runs this task.")
    return MaasClient(options["url"], api_key, options["timeout"], options["validate_certs"], options["ca_path"])
