"""Read the little that we need from MAAS's descriptions of machines and their subnets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any

from .disks import Disk, read_disks

SCRIPT_FAILURES = {3: "failed", 4: "timed_out", 8: "failed_installing", 11: "failed_applying_network"}


class Status(Enum):
    """By number, because MAAS's names are display text."""

    UNKNOWN = None
    NEW = 0
    COMMISSIONING = 1
    FAILED_COMMISSIONING = 2
    MISSING = 3
    READY = 4
    RESERVED = 5
    DEPLOYED = 6
    RETIRED = 7
    BROKEN = 8
    DEPLOYING = 9
    ALLOCATED = 10
    FAILED_DEPLOYMENT = 11
    RELEASING = 12
    FAILED_RELEASING = 13
    DISK_ERASING = 14
    FAILED_DISK_ERASING = 15
    RESCUE_MODE = 16
    ENTERING_RESCUE_MODE = 17
    FAILED_ENTERING_RESCUE_MODE = 18
    EXITING_RESCUE_MODE = 19
    FAILED_EXITING_RESCUE_MODE = 20
    TESTING = 21
    FAILED_TESTING = 22

    @classmethod
    def _missing_(cls, value: object) -> Status:
        return cls.UNKNOWN

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Interface:
    name: str
    mac: str
    link: bool | None


@dataclass(frozen=True)
class Machine:
    system_id: str
    hostname: str
    status: Status
    status_message: str | None
    owner: str | None
    locked: bool
    power_type: str
    power_state: str
    distro_series: str | None
    installation_id: int | None
    boot_interface_id: int | None
    boot_mac: str | None
    boot_vlan_id: int | None
    macs: tuple[str, ...]
    addresses: tuple[str, ...]
    """Those of the boot interface come first."""
    static_addresses: tuple[str, ...]
    serial: str | None
    interfaces: tuple[Interface, ...]
    disks: tuple[Disk, ...]

    @property
    def has_os(self) -> bool:
        return self.status in (Status.DEPLOYING, Status.DEPLOYED)


@dataclass(frozen=True)
class Subnet:
    id: int
    network: IPv4Network | IPv6Network
    vlan_id: int | None


def read_subnet(document: Mapping[str, Any]) -> Subnet:
    return Subnet(document["id"], ip_network(document["cidr"]), _vlan_id(document))


def _vlan_id(document: Mapping[str, Any]) -> int | None:
    return (document.get("vlan") or {}).get("id")


def read_machine(document: Mapping[str, Any]) -> Machine:
    boot = document.get("boot_interface") or {}
    interfaces = [boot, *(document.get("interface_set") or [])]
    links = [link for interface in interfaces for link in interface.get("links", []) if link.get("ip_address")]
    addresses = [*(link["ip_address"] for link in links), *(document.get("ip_addresses") or [])]
    return Machine(
        system_id=document["system_id"],
        hostname=document["hostname"],
        status=Status(document.get("status")),
        status_message=document.get("status_message"),
        owner=document.get("owner"),
        locked=bool(document.get("locked")),
        power_type=document.get("power_type") or "",
        power_state=document.get("power_state") or "unknown",
        distro_series=document.get("distro_series") or None,
        installation_id=document.get("current_installation_result_id"),
        boot_interface_id=boot.get("id"),
        boot_mac=boot.get("mac_address"),
        boot_vlan_id=_vlan_id(boot),
        macs=tuple(interface["mac_address"].lower() for interface in interfaces if interface.get("mac_address")),
        addresses=tuple(dict.fromkeys(addresses)),
        static_addresses=tuple(link["ip_address"] for link in links if link["mode"] == "static"),
        serial=_serial(document),
        interfaces=tuple(
            Interface(interface["name"], interface["mac_address"].lower(), interface.get("link_connected"))
            for interface in document.get("interface_set") or []
            if interface.get("type") == "physical" and interface.get("mac_address")
        ),
        disks=read_disks(document),
    )


def _serial(document: Mapping[str, Any]) -> str | None:
    serial = ((document.get("hardware_info") or {}).get("system_serial") or "").strip()
    return None if serial in ("", "Unknown") else serial


def failed_scripts(script_set: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [result for result in script_set["results"] if result["status"] in SCRIPT_FAILURES]


def describe(machine: Machine | None, mac: str) -> dict[str, Any]:
    """The modules' return values. A machine that MAAS does not know has the same keys."""
    if machine is None:
        unknown = ("system_id", "hostname", "power_state", "distro_series", "installation_id", "ip_address", "owner")
        return {"exists": False, "mac": mac, "status": "absent", "locked": False, **dict.fromkeys(unknown)}
    return {
        "exists": True,
        "mac": machine.boot_mac or mac,
        "status": machine.status.key,
        "locked": machine.locked,
        "system_id": machine.system_id,
        "hostname": machine.hostname,
        "power_state": machine.power_state,
        "distro_series": machine.distro_series,
        "installation_id": machine.installation_id,
        "ip_address": machine.addresses[0] if machine.addresses else None,
        "owner": machine.owner,
    }
