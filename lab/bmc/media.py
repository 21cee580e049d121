"""Virtual media: the two remote file shares of an iDRAC, which it fetches over HTTP."""

import base64
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import ClassVar
from urllib.parse import urlsplit

from .https import Json, Reply, Request
from .machine import Machine
from .messages import RefusedError
from .resources import SYSTEM, collection, link
from .service import Service

SLOTS = f"{SYSTEM}/VirtualMedia"
_MESSAGES = {
    "ActionParameterMissing": (400, "The action InsertMedia requires the parameter {0}."),
    "RAC0904": (400, "The remote file location is not accessible or reachable."),
    "VRM0009": (500, "No virtual media device is connected."),
    "VRM0012": (500, "The virtual media image server is already connected."),
}
_FETCH_SECONDS = 10
_BYTES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Medium:
    url: str
    headers: dict[str, str] = field(repr=False)
    content: bytes = field(repr=False)
    """As it was fetched on insertion."""
    first_boot: int
    """How often the server had booted by then."""

    def is_still_served(self) -> bool:
        """A BMC keeps no copy: the server's reads go to the URL for as long as it runs from the medium."""
        return _fetch(self.url, self.headers) == self.content


class Media(Service):
    FAULTS: ClassVar[dict[str, str]] = {
        "unreachable_media": "The BMC's network reaches no file server, so no medium can be inserted.",
        "lost_insert": "A medium is accepted, and never attached.",
    }

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.slots: dict[str, Medium | None] = {"1": None, "2": None}
        self._ejected: list[tuple[Medium, int]] = []

    @property
    def inserted(self) -> list[Medium]:
        return [medium for medium in self.slots.values() if medium]

    @property
    def booted(self) -> list[Medium]:
        """The medium of each boot from a virtual CD."""
        boots = self.machine.boots
        stays = [*self._ejected, *((medium, len(boots)) for medium in self.inserted)]
        return [medium for medium, end in stays for target in boots[medium.first_boot : end] if target == "Cd"]

    def resources(self) -> dict[str, Json]:
        slots = {name: _slot(name, medium) for name, medium in self.slots.items()}
        return {SYSTEM: {"VirtualMedia": link(SLOTS)}, **collection(SLOTS, slots)}

    def write(self, request: Request) -> Reply | None:
        for name in self.slots if request.method == "POST" else []:
            if request.path == _action(name, "InsertMedia"):
                return self._insert(name, request.body)
            if request.path == _action(name, "EjectMedia"):
                return self._eject(name)
        return None

    def _insert(self, name: str, body: Json | None) -> Reply:
        if not isinstance(body, dict) or not body.get("Image"):
            raise RefusedError("ActionParameterMissing", "Image", among=_MESSAGES)
        if self.slots[name]:
            raise RefusedError("VRM0012", among=_MESSAGES)
        login = base64.b64encode(f"{body.get('UserName')}:{body.get('Password')}".encode()).decode()
        headers = {"Authorization": f"Basic {login}"} if body.get("UserName") else {}
        content = None if "unreachable_media" in self.machine.faults else _fetch(body["Image"], headers)
        if content is None:
            raise RefusedError("RAC0904", among=_MESSAGES)
        if "lost_insert" not in self.machine.faults:
            self.slots[name] = Medium(body["Image"], headers, content, len(self.machine.boots))
        return Reply(204)

    def _eject(self, name: str) -> Reply:
        medium = self.slots[name]
        if medium is None:
            raise RefusedError("VRM0009", among=_MESSAGES)
        self._ejected.append((medium, len(self.machine.boots)))
        self.slots[name] = None
        return Reply(204)


def _action(slot: str, name: str) -> str:
    return f"{SLOTS}/{slot}/Actions/VirtualMedia.{name}"


def _slot(name: str, medium: Medium | None) -> Json:
    return {
        "Actions": {f"#VirtualMedia.{verb}": {"target": _action(name, verb)} for verb in ("EjectMedia", "InsertMedia")},
        "ConnectedVia": "URI" if medium else "NotConnected",
        "Image": medium.url if medium else None,
        "Inserted": medium is not None,
        "MediaTypes": ["CD", "DVD", "USBStick"],
        "WriteProtected": True if medium else None,
    }


def _fetch(url: str, headers: dict[str, str]) -> bytes | None:
    """Piece by piece, as a drive is read. None if the server cannot be reached, or does not answer Range requests."""
    parts = urlsplit(url)
    if parts.scheme != "http" or not parts.hostname:
        return None
    path = f"{parts.path}?{parts.query}" if parts.query else parts.path
    connection = HTTPConnection(parts.hostname, parts.port, timeout=_FETCH_SECONDS)
    content, size = b"", 1
    try:
        while len(content) < size:
            wanted = f"bytes={len(content)}-{len(content) + _BYTES_AT_ONCE - 1}"
            connection.request("GET", path, headers={**headers, "Range": wanted})
            with connection.getresponse() as reply:
                piece = reply.read()
            if reply.status != 206 or not piece:
                return None
            content, size = content + piece, int(reply.headers["Content-Range"].rpartition("/")[2])
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()
    return content
