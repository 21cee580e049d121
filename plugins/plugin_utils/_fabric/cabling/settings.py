"""What the user, the inventory and the other steps know, beside the graph and the plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ....module_utils._fabric.model import Cable
from ..labelling import InventoryHost
from .ports import HostPort


@dataclass(frozen=True)
class Settings:
    host_ports: Mapping[HostPort, str] = field(default_factory=dict)
    """The device for each port of a host, by what the plan calls it."""
    link_speed: str | None = None
    link_width: int | None = None
    taken_out: Collection[Cable] = ()
    """The cables that `fabric_isolation` has taken out, and reports itself."""
    inventory_names: Collection[str] = ()
    inventory_host: Callable[[str], InventoryHost] = field(default=lambda name: InventoryHost())
