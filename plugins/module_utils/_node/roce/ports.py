"""The network interfaces behind an adapter."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.errors import FleetError
from ..adapters import DIRECTORY, NETWORK, Adapter
from ..system import System


@dataclass(frozen=True)
class Port:
    adapter: Adapter
    interface: str
    wires: list[str]
    """The interfaces that have queues of their own: this one, or the members of a bond.

    A virtual function has none. Its queues are set by whoever owns the card.
    """


def find_port(system: System, adapter: Adapter) -> Port:
    interface = _interface(system, f"{DIRECTORY}/{adapter.name}")
    if interface is None:
        raise FleetError(f"{adapter.name} has no network interface on this host. Has a container taken it?")
    members = (system.read(f"{NETWORK}/{interface}/bonding/slaves") or "").split()
    return Port(adapter, interface, [] if adapter.is_virtual_function else members or [interface])


def _interface(system: System, directory: str) -> str | None:
    # The GID table knows a bond, and tells a port from the representors beside it. A port that is down may lack it.
    names = [entry.name for entry in system.path(f"{directory}/device/net").glob("*")]
    return system.read(f"{directory}/ports/1/gid_attrs/ndevs/0") or (names[0] if len(names) == 1 else None)
