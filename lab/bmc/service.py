"""One subject of the Redfish API, with its state, its resources and its faults."""

from typing import ClassVar

from .https import Json, Reply, Request
from .machine import Machine


class Service:
    """The machine's lock is held during every call from the API."""

    FAULTS: ClassVar[dict[str, str]] = {}

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def resources(self) -> dict[str, Json]:
        """By URI. A resource that exists already, such as the root, gains these properties."""
        return {}

    def write(self, request: Request) -> Reply | None:
        """Answer a request other than GET, or return None to leave it to the others."""
        return None


def merge(into: Json, more: Json) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            into[key] = dict(into[key])
            merge(into[key], value)
        else:
            into[key] = value
