"""Which port a server network-boots from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._core.errors import FleetError
from .attributes import same
from .documents import Json, dig, text
from .identity import mac_or_none
from .server import Server

# In a UEFI device path, or at the end of Supermicro's display name.
_MAC_IN_BOOT_OPTION = re.compile(r"(?:MAC\(|- )([0-9A-Fa-f]{12})\b")
_BMCS_OWN_USB_PORT = "ToManager"


@dataclass(frozen=True)
class Port:
    name: str
    mac: str
    link: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.mac}".strip()


def pxe_mac(server: Server, interface: str | None, wanted_bios: Mapping[str, Any]) -> str:
    """The BIOS settings are applied after this, so the wanted ones count, not only the current ones."""
    ports = _ports(server)
    if not ports:
        raise FleetError("The BMC lists no network port. Power the server on once, so that it does, or set node_mac.")
    if interface:
        return _named(ports, interface, "node_pxe_interface").mac

    attributes = {**(server.follow(server.system, "Bios").get("Attributes") or {})}
    attributes.update({name: value for name, value in wanted_bios.items() if value is not None})
    candidates = _dell_devices(attributes, ports) or _boot_options(server, ports) or ports
    # The firmware passes over a port that has no link.
    possible = [port for port in candidates if port.link not in ("LinkDown", "NoLink")]
    if len(candidates) == 1:
        return candidates[0].mac
    if [port.link for port in possible] == ["LinkUp"]:
        return possible[0].mac
    raise FleetError(
        f"It could network-boot from any of {len(candidates)} ports ({', '.join(map(str, candidates))}). "
        "Name one in node_pxe_interface, or set node_mac."
    )


def _ports(server: Server) -> list[Port]:
    ports = []
    for entry in server.members(server.system, "EthernetInterfaces"):
        mac = mac_or_none(text(entry, "MACAddress")) or mac_or_none(text(entry, "PermanentMACAddress"))
        if mac and text(entry, "Id") != _BMCS_OWN_USB_PORT:
            ports.append(Port(text(entry, "Id") or "", mac, text(entry, "LinkStatus")))
    return ports


def _named(ports: list[Port], name: str, setting: str) -> Port:
    for port in ports:
        if port.name.casefold() == name.casefold():
            return port
    raise FleetError(
        f"{setting} names the port {name}, but the BMC lists only {', '.join(map(str, ports))}. "
        "Correct it, or look for a missing adapter."
    )


def _dell_devices(attributes: Json, ports: list[Port]) -> list[Port]:
    for kind in ("Pxe", "Http"):
        settings = [
            name
            for name in attributes
            if re.fullmatch(rf"{kind}Dev\d+Interface", name)
            and same(True, attributes.get(name.replace("Interface", "EnDis")))
        ]
        if settings:
            return list(dict.fromkeys(_named(ports, str(attributes[name]), f"The BIOS's {name}") for name in settings))
    return []


def _boot_options(server: Server, ports: list[Port]) -> list[Port]:
    order = dig(server.system, "Boot", "BootOrder") or []
    by_mac = {port.mac: port for port in ports}
    found = []
    for option in server.members(server.system, "Boot", "BootOptions"):
        match = _MAC_IN_BOOT_OPTION.search(f"{option.get('UefiDevicePath')} {option.get('DisplayName')}")
        mac = mac_or_none(match[1]) if match else None
        if mac and option.get("BootOptionEnabled") is not False and option.get("BootOptionReference") in order:
            found.append(by_mac.get(mac) or Port("", mac))
    return list(dict.fromkeys(found))
