"""The RDMA adapters of this host, from sysfs, which goes on where `ibstat` would abort."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._core.names import natural_key
from . import pci
from .system import System

DIRECTORY = "/sys/class/infiniband"
NETWORK = "/sys/class/net"
_KINDS = {"InfiniBand": "infiniband", "Ethernet": "roce"}
_CONNECTX_VIRTUAL_FUNCTIONS = (0x1014, 0x1016, 0x1018, 0x101A, 0x101C, 0x101E)


@dataclass(frozen=True)
class Adapter:
    """An adapter with its first port: each port of a ConnectX is an adapter of its own. None could not be read."""

    name: str
    state: str | None
    physical_state: str | None
    rate_gbps: float | None
    link_layer: str | None
    chip: str | None = None
    psid: str | None = None
    firmware: str | None = None
    card: str | None = None
    """The same for all ports of one card."""
    pci_address: str | None = None
    vendor: int | None = None
    model: int | None = None
    guid: str | None = None

    @property
    def has_link(self) -> bool:
        return self.physical_state == "LinkUp"

    @property
    def kind(self) -> str | None:
        """As a profile says it."""
        return "efa" if self.vendor == pci.AMAZON else _KINDS.get(self.link_layer or "")

    @property
    def is_virtual_function(self) -> bool:
        return self.vendor == pci.MELLANOX and self.model in _CONNECTX_VIRTUAL_FUNCTIONS

    @property
    def is_whole_connectx(self) -> bool:
        """A virtual function does not let its user near the firmware or the cable."""
        return self.vendor == pci.MELLANOX and not self.is_virtual_function


def read_adapters(system: System) -> dict[str, Adapter]:
    names = sorted((entry.name for entry in system.path(DIRECTORY).glob("*")), key=natural_key)
    return {name: _adapter(system, name) for name in names}


def without_own_virtual_functions(adapters: Sequence[Adapter]) -> list[Adapter]:
    """Those of the host's own cards share their links, and show their firmware. A guest's are all that it has."""
    cards = {(port.psid, port.firmware) for port in adapters if port.is_whole_connectx}
    return [port for port in adapters if not (port.is_virtual_function and (port.psid, port.firmware) in cards)]


def routable_gid(system: System, name: str) -> int | None:
    """The index of a RoCE v2 GID that can be routed. As in NCCL, one for an IPv4 address comes first."""
    port, found = f"{DIRECTORY}/{name}/ports/1", []
    for entry in system.path(f"{port}/gids").glob("[0-9]*"):
        with contextlib.suppress(ValueError):
            address = ipaddress.IPv6Address(system.read(f"{port}/gids/{entry.name}"))
            is_routable = not address.is_unspecified and not (address.ipv4_mapped or address).is_link_local
            if is_routable and system.read(f"{port}/gid_attrs/types/{entry.name}") == "RoCE v2":
                found.append((address.ipv4_mapped is None, int(entry.name)))
    return min(found)[1] if found else None


def move_next_to(system: System, name: str) -> None:
    """Traffic between the sockets would pass for a slow link. A program inherits the CPUs of its thread."""
    mask = system.read(f"{DIRECTORY}/{name}/device/local_cpus") or ""
    with contextlib.suppress(OSError, ValueError):
        bits = int(mask.replace(",", ""), 16)
        os.sched_setaffinity(0, [cpu for cpu in range(bits.bit_length()) if bits >> cpu & 1])


def _adapter(system: System, name: str) -> Adapter:
    directory = f"{DIRECTORY}/{name}"

    def field(file: str, pattern: str = r"(.+)") -> str | None:
        match = re.match(pattern, system.read(f"{directory}/{file}") or "")
        return match[1] if match else None

    rate = field("ports/1/rate", r"(\d+(?:\.\d+)?) Gb/sec")
    address = next(reversed(pci.addresses_in_link(system, f"{directory}/device")), None)
    return Adapter(
        name=name,
        state=field("ports/1/state", r"\d+: (.+)"),
        physical_state=field("ports/1/phys_state", r"\d+: (.+)"),
        rate_gbps=None if rate is None else float(rate),
        link_layer=field("ports/1/link_layer", r"(\w+)"),
        chip=field("hca_type"),
        psid=field("board_id"),
        firmware=field("fw_ver"),
        card=address.rpartition(".")[0] if address else None,
        pci_address=address,
        vendor=pci.read_id(system, f"{directory}/device/vendor"),
        model=pci.read_id(system, f"{directory}/device/device"),
        guid=field("node_guid"),
    )
