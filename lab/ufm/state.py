"""All that one UFM knows and has been told."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from lab.fabric.state import DISABLED

from . import noticing
from .journal import GRID, Journal, about_port
from .picture import Picture, Port, PortId, System
from .routes import Json
from .spec import UfmSpec
from .subnet import HIDDEN, ISOLATED, Subnet

MANAGEMENT_PKEY = 0x7FFF
_SLOW_REQUESTS = 3
_REPORT = "Fabric Analysis Report succeeded\nSummary:\n    Errors: 0\n    Warnings: 0"


@dataclass(frozen=True)
class Mark:
    """A link that is unhealthy, and the port of it that was named."""

    port: Port
    peer: Port
    reason: str
    since: datetime


@dataclass
class Partition:
    ip_over_ib: bool = True
    members: dict[str, Json] = field(default_factory=dict)


class State:
    def __init__(self, spec: UfmSpec, subnet: Subnet) -> None:
        self.spec, self.subnet = spec, subnet
        self.journal = Journal(spec)
        self.faults: set[tuple[str, str | None]] = set()
        self.names: dict[str, str] = {}
        self.marks: dict[PortId, Mark] = {}
        self.jobs: dict[str, Json] = {}
        self.partitions = {MANAGEMENT_PKEY: Partition()}
        self._requests = 0
        self._waiting: list[tuple[int, Callable[[], object]]] = []

        subnet.news()
        self.picture = subnet.picture(self.names)
        self.counters = subnet.counters()
        self._traffic: dict[PortId, dict[str, int]] = {}
        self.journal.record(901, GRID, "Fabric Configuration started.")
        self.journal.record(902, GRID, "Fabric Configuration completed.")
        self.journal.record(604, GRID, _REPORT)

    @property
    def manager(self) -> System:
        return self.picture.ports[self.subnet.id_of(self.subnet.lab.wiring.manager)].system

    def has(self, fault: str, target: str | None = None) -> bool:
        return (fault, target) in self.faults

    def look(self) -> Picture:
        """Without its subnet manager, UFM goes on showing what it last saw."""
        if news := self.subnet.news():
            noticing.notice_news(self.journal, self.subnet, self.subnet.picture(self.names, with_absent=True), news)
        if self.subnet.lab.has_manager():
            before, self.picture = self.picture, self.subnet.picture(self.names)
            noticing.notice_differences(self.journal, before, self.picture)
        return self.picture

    def poll(self) -> None:
        """Look, and read the error counters too."""
        self.look()
        if self.subnet.lab.has_manager():
            self.subnet.lab.counters.advance()
            counters = self.subnet.counters()
            noticing.notice_counters(self.journal, self.picture, self.counters, counters)
            # A port that could not be read keeps its last values.
            marked = {port.id for mark in self.marks.values() for port in (mark.port, mark.peer)}
            read = self.picture.ports.keys() - marked
            self.counters = {port: old for port, old in self.counters.items() if port not in read} | counters

    def traffic(self) -> dict[PortId, dict[str, int]]:
        if self.subnet.lab.has_manager():
            self._traffic = self.subnet.counters(of_traffic=True)
        return self._traffic

    def change(self, work: Callable[[], object]) -> None:
        if self.has("slow-changes"):
            self._waiting.append((self._requests + _SLOW_REQUESTS, work))
        elif not self.has("ignored-changes"):
            work()

    def count_request(self) -> None:
        """Time passes by requests, so that no test depends on the clock."""
        self._requests += 1
        while self._waiting and self._waiting[0][0] < self._requests:
            self._waiting.pop(0)[1]()

    def unhealthy(self) -> list[Mark]:
        """Also the links that the manager only reports, which stay in service."""
        marked = {end.id for mark in self.marks.values() for end in (mark.port, mark.peer)}
        reported = [
            Mark(port, peer, "", self.journal.now())
            for port in self.picture.ports.values()
            if self.has("reported-port", str(port.id)) and port.id not in marked
            if (peer := self.picture.peer_of(port))
        ]
        return [*self.marks.values(), *reported]

    def mark_unhealthy(self, port: Port, way: str) -> None:
        """The manager has nothing to mark on a port without a link."""
        peer = self.picture.peer_of(port)
        if peer is None or port.id in self.marks or peer.id in self.marks:
            return
        mark = self.marks[port.id] = Mark(port, peer, ISOLATED if way == "isolate" else HIDDEN, self.journal.now())
        self.subnet.take_out(port.id, mark.reason)
        text = f"Peer Port {peer.description} is considered by SM as unhealthy due to MANUAL."
        self.journal.record(702, about_port(port), text)

    def mark_healthy(self, port: Port) -> None:
        for mark in [mark for mark in self.marks.values() if port.id in (mark.port.id, mark.peer.id)]:
            self.subnet.put_back(mark.port.id, mark.reason)
            self.journal.end_alarm(702, str(mark.port.id))
            del self.marks[mark.port.id]

    def act_on_port(self, port: Port, action: str) -> None:
        if action in ("disable", "reset"):
            self.subnet.take_out(port.id, DISABLED)
        if action in ("enable", "reset"):
            self.subnet.put_back(port.id, DISABLED)
        self.look()
        self.journal.record(336, about_port(port), f"Port {port.id} action {action} succeeded")
