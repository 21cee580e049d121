"""The RDMA adapters of this host, from sysfs, which goes on where `ibstat` would abort."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .system import System

_DIRECTORY = "/sys/class/infiniband"


@dataclass(frozen=True)
class Adapter:
    """An adapter with its first port: each port of a ConnectX is an adapter of its own. None could not be read."""

    name: str
    state: str | None
    physical_state: str | None
    rate_gbps: float | None
    link_layer: str | None


def read_adapters(system: System) -> dict[str, Adapter]:
    names = sorted(entry.name for entry in system.path(_DIRECTORY).glob("*"))
    return {name: _adapter(system, name) for name in names}


def _adapter(system: System, name: str) -> Adapter:
    def field(file: str, pattern: str) -> str | None:
        match = re.match(pattern, system.read(f"{_DIRECTORY}/{name}/ports/1/{file}") or "")
        return match[1] if match else None

    rate = field("rate", r"(\d+(?:\.\d+)?) Gb/sec")
    return Adapter(
        name=name,
        state=field("state", r"\d+: (.+)"),
        physical_state=field("phys_state", r"\d+: (.+)"),
        rate_gbps=None if rate is None else float(rate),
        link_layer=field("link_layer", r"(\w+)"),
    )
