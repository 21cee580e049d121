"""MAAS's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._core.errors import FleetError
from ..client import MaasClient
from .plan import Document, Plan, SiteObject, Write

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_HOST_LISTS = ("ntp_servers", "upstream_dns", "dns_trusted_acl")


@dataclass(frozen=True)
class Config(SiteObject):
    settings: Mapping[str, Any] = field(default_factory=dict)
    secret_settings: Mapping[str, Any] = field(default_factory=dict)

    def plan(self, client: MaasClient) -> Plan:
        before: Document = {}
        after: Document = {}
        writes = []
        # Every name is read before any is written, so a misspelt one changes nothing.
        for name, value in {**self.settings, **self.secret_settings}.items():
            stored = read_setting(client, name)
            old, new = _as_text(name, stored, stored), _as_text(name, value, stored)
            is_secret = name in self.secret_settings
            before[name], after[name] = old, new
            if is_secret:
                before[name], after[name] = "(hidden)", "(hidden)" if old == new else "(hidden, changed)"
            if old != new:
                form = {"name": name, "value": new}
                writes.append(Write("POST", "maas/?op=set_config", form, (new,) if is_secret else ()))
        return Plan("settings", before, after, next(iter(writes), None))


def read_setting(client: MaasClient, name: str) -> Any:
    return client.read("maas/", op="get_config", name=name)


def commissioning_release(client: MaasClient) -> str:
    return str(read_setting(client, "commissioning_distro_series"))


def _as_text(name: str, value: Any, stored: Any) -> str:
    """What MAAS takes, and gives back. It would read `no` and `0` as true."""
    if isinstance(stored, bool) or isinstance(value, bool):
        if str(value).lower() not in _TRUTH:
            raise FleetError(f"The setting {name} must be true or false.")
        return str(_TRUTH[str(value).lower()]).lower()
    if value is None:
        return ""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
    return " ".join(text.replace(",", " ").split()) if name in _HOST_LISTS else text
