"""Read and write a BMC's clock and its NTP servers, where each vendor keeps them."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from .._core.errors import FleetError
from .documents import Json, dig, link, text
from .errors import RefusedError
from .server import Server

_DATE_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?")
_DELL = ("Links", "Oem", "Dell")
_DELL_SWITCH = "NTPConfigGroup.1.NTPEnable"
_DELL_SLOTS = [f"NTPConfigGroup.1.NTP{number}" for number in (1, 2, 3)]


@dataclass(frozen=True)
class Reading:
    shown: datetime
    offset_seconds: int
    """Ahead of this host's clock. The time that the request took is not held against it."""


def read_clock(server: Server) -> Reading:
    asked = time.time()
    manager = server.follow(server.system, "Links", "ManagedBy")
    answered = time.time()
    shown = parse_time(manager)
    moment = shown.timestamp()
    return Reading(shown, round(moment - min(max(moment, int(asked)), answered)))


def parse_time(manager: Json) -> datetime:
    """The zone in DateTime itself counts. An iLO tells UTC there, whatever its local offset is."""
    shown = text(manager, "DateTime") or ""
    match = _DATE_TIME.fullmatch(shown)
    zone = (match and match[2]) or text(manager, "DateTimeLocalOffset") or "Z"
    try:
        return datetime.strptime(f"{match[1] if match else ''}{zone}", "%Y-%m-%dT%H:%M:%S%z")
    except ValueError:
        raise FleetError(f"The BMC tells no usable time (DateTime is {shown!r}). Update its firmware.") from None


def set_clock(server: Server, reading: Reading) -> None:
    """In the BMC's own zone, which is right whether it heeds the offset, ignores it or adopts it."""
    service = server.follow(server.manager, *_DELL, "DellTimeService")
    now = datetime.now(reading.shown.tzinfo).isoformat(timespec="seconds")
    if action := dig(service, "Actions", "#DellTimeService.ManageTime", "target"):
        server.client.post(action, {"GetRequest": False, "TimeData": now})
    else:
        server.client.patch(server.manager["@odata.id"], {"DateTime": now})


def read_ntp(server: Server) -> list[str]:
    """The servers in use: none if NTP is off. If it is on and lists none, they are DHCP's."""
    ntp = server.follow(server.manager, "NetworkProtocol").get("NTP")
    if ntp:
        is_on, listed = ntp.get("ProtocolEnabled"), ntp.get("NTPServers") or []
    else:
        attributes = server.follow(server.manager, *_DELL, "DellAttributes").get("Attributes") or {}
        is_on, listed = attributes.get(_DELL_SWITCH) == "Enabled", [attributes.get(slot) for slot in _DELL_SLOTS]
    names = [name.strip() for name in listed if name and name.strip()]
    return (names or ["(none listed)"]) if is_on else []


def set_ntp(server: Server, names: Sequence[str]) -> None:
    """Without names, turn NTP off. An iDRAC whose firmware lacks the standard way has attributes for it."""
    protocols = server.follow(server.manager, "NetworkProtocol")
    attributes_uri = link(server.manager, *_DELL, "DellAttributes") if len(names) <= len(_DELL_SLOTS) else None
    if protocols.get("NTP"):
        ntp = {"ProtocolEnabled": True, "NTPServers": list(names)} if names else {"ProtocolEnabled": False}
        try:
            server.client.patch(protocols["@odata.id"], {"NTP": ntp})
            return
        except RefusedError:
            if not attributes_uri:
                raise
    if not attributes_uri:
        raise FleetError(f"This BMC has no place for {len(names)} NTP servers in Redfish. Use its own interface.")
    slots = dict(zip(_DELL_SLOTS, [*names, "", ""])) if names else {}
    server.client.patch(attributes_uri, {"Attributes": {**slots, _DELL_SWITCH: "Enabled" if names else "Disabled"}})
