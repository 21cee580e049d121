"""What the checks of the network adapters read from the host."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...._core.errors import FleetError
from ...._core.names import natural_key
from ...adapters import DIRECTORY, NETWORK, Adapter, read_adapters, routable_gid
from ...system import System
from ..check import NotApplicableError
from ..node import Node, Probe
from .compute import Compute, choose

_ETHERNET_TYPE = "1"


@dataclass(frozen=True)
class Listing:
    adapters: list[Adapter]
    damage: str | None = None
    """Why saved output may lack some."""


@dataclass(frozen=True)
class Interface:
    state: str | None
    speed_mbps: int | None
    mtu: int | None
    is_hardware: bool
    """A card's port, or a bond of such. The virtual functions of the host's own cards come and go with the jobs."""
    members: list[str]
    """Of a bond."""


@dataclass(frozen=True)
class RocePort:
    interface: str | None
    has_address: bool | None
    """A RoCE v2 GID that can be routed."""


def listing(probe: Probe) -> Listing:
    return Listing(list(read_adapters(probe.system).values()))


def compute_of(probe: Probe) -> Compute:
    """Not a source: saved output holds the listing, and the choice follows from that."""
    return choose(probe.read(listing).adapters, probe.settings.profile.fabric)


def compute_adapters(node: Node) -> Compute:
    """For a check that has nothing to do without them. That they are missing is for `fabric_ports` to say."""
    compute = choose(node.read(listing).adapters, node.profile.fabric)
    if not compute.adapters:
        raise NotApplicableError("there is no compute adapter")
    return compute


def loaded_modules(probe: Probe) -> set[str]:
    return {entry.name for entry in probe.system.path("/sys/module").glob("*")}


def has_open_modules(probe: Probe) -> bool:
    banner = probe.system.read("/proc/driver/nvidia/version")
    if banner:
        return "Open Kernel Module" in banner
    licence = probe.run("modinfo", "-F", "license", "nvidia").checked().stdout
    if not licence.strip():
        raise FleetError(
            "modinfo gives no licence for the nvidia module, so it is not known whether it is the open one."
        )
    return "GPL" in licence


def kernel_release(probe: Probe) -> str:
    return probe.system.read("/proc/sys/kernel/osrelease") or os.uname().release


def verbs_devices(probe: Probe) -> dict[str, str]:
    """The name of each adapter's device node."""
    names = [entry.name for entry in probe.system.path("/sys/class/infiniband_verbs").glob("uverbs*")]
    return {probe.system.read(f"/sys/class/infiniband_verbs/{name}/ibdev") or "": name for name in names}


def device_nodes(probe: Probe) -> set[str]:
    return {entry.name for entry in probe.system.path("/dev/infiniband").glob("uverbs*")}


def interfaces(probe: Probe) -> dict[str, Interface]:
    """The Ethernet ones."""
    system = probe.system
    names = sorted((entry.name for entry in system.path(NETWORK).glob("*")), key=natural_key)
    return {
        name: Interface(
            system.read(f"{NETWORK}/{name}/operstate"),
            read_number(system, f"{NETWORK}/{name}/speed"),
            read_number(system, f"{NETWORK}/{name}/mtu"),
            _is_hardware(system.path(f"{NETWORK}/{name}")),
            (system.read(f"{NETWORK}/{name}/bonding/slaves") or "").split(),
        )
        for name in names
        if system.read(f"{NETWORK}/{name}/type") == _ETHERNET_TYPE
    }


def roce_ports(probe: Probe) -> dict[str, RocePort]:
    names = [adapter.name for adapter in compute_of(probe).adapters if adapter.kind == "roce"]
    return {name: _roce_port(probe.system, name) for name in names}


def read_number(system: System, path: str) -> int | None:
    text = system.read(path) or ""
    return int(text) if re.fullmatch(r"[0-9]+", text) else None


def _is_hardware(interface: Path) -> bool:
    is_port = (interface / "device").exists() and not (interface / "device/physfn").exists()
    return is_port or (interface / "bonding").exists()


def _roce_port(system: System, name: str) -> RocePort:
    port = f"{DIRECTORY}/{name}/ports/1"
    has_address = routable_gid(system, name) is not None if any(system.path(f"{port}/gids").glob("*")) else None
    return RocePort(system.read(f"{port}/gid_attrs/ndevs/0"), has_address)
