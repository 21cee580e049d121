"""Each RoCE setting of a port: what it should be, beside what it is. The module and the check both go by this."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

from ..._core.errors import FleetError
from ..._core.profiles import Roce
from ..adapters import NETWORK
from ..system import System
from . import congestion, rdma_cm
from .ports import Port
from .queues import read_queues
from .wishes import paused_priorities, priorities_by_dscp, traffic_class


class Setting(Enum):
    MTU = "MTU"
    TRUST = "trust"
    DSCP_MAP = "DSCP map"
    PFC = "PFC"
    ECN = "ECN"
    CNP_DSCP = "CNP DSCP"
    TRAFFIC_CLASS = "traffic class"


@dataclass(frozen=True)
class Value:
    setting: Setting
    interface: str
    wanted: str
    found: str | None
    """None: the driver does not offer it, so the card's firmware decides."""

    @property
    def differs(self) -> bool:
        return self.found not in (None, self.wanted)


@dataclass
class Comparison:
    values: list[Value] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Why some could not be read."""


def compare(system: System, port: Port, roce: Roce, mtu: int | None, timeout: float = 60) -> Comparison:
    """What is not wished for is not read. What cannot be read does not hide the rest."""
    parts: list[Callable[[], Iterator[Value]]] = [partial(_mtu, system, port, mtu)]
    for wire in port.wires:
        parts += [partial(_queues, system, wire, roce, timeout), partial(_congestion, system, port, wire, roce)]
    parts.append(partial(_traffic_class, system, port, roce, timeout))

    comparison = Comparison()
    for part in parts:
        try:
            comparison.values.extend(part())
        except FleetError as error:
            comparison.failures.append(str(error))
    return comparison


def _mtu(system: System, port: Port, mtu: int | None) -> Iterator[Value]:
    if mtu:
        yield Value(Setting.MTU, port.interface, str(mtu), _number(system, f"{NETWORK}/{port.interface}/mtu"))


def _queues(system: System, wire: str, roce: Roce, timeout: float) -> Iterator[Value]:
    priorities, paused = priorities_by_dscp(roce), paused_priorities(roce)
    if roce.dscp is None and not priorities and paused is None:
        return
    found = read_queues(system, wire, timeout)
    if roce.dscp is not None:
        yield Value(Setting.TRUST, wire, "dscp", found.trust)
    if priorities:
        wanted, seen = (
            ", ".join(f"{dscp} to {table.get(dscp, 'none')}" for dscp in priorities)
            for table in (priorities, found.priorities)
        )
        yield Value(Setting.DSCP_MAP, wire, wanted, seen)
    if paused is not None:
        yield Value(Setting.PFC, wire, _pfc_in_words(paused), _pfc_in_words(found.paused))


def _congestion(system: System, port: Port, wire: str, roce: Roce) -> Iterator[Value]:
    if roce.ecn is not None and roce.priority is not None:
        sides = {_number(system, path) != "0" for path in congestion.ecn_files(system, wire, roce.priority)}
        yield Value(Setting.ECN, wire, _ecn_in_words({roce.ecn}), _ecn_in_words(sides) if sides else None)
    if roce.cnp_dscp is not None:
        path = congestion.cnp_dscp_file(system, port, wire)
        yield Value(Setting.CNP_DSCP, wire, str(roce.cnp_dscp), path and _number(system, path))


def _traffic_class(system: System, port: Port, roce: Roce, timeout: float) -> Iterator[Value]:
    wanted = traffic_class(roce)
    if wanted is not None:
        found = rdma_cm.read_traffic_class(system, port.adapter.name, timeout)
        yield Value(Setting.TRAFFIC_CLASS, port.interface, str(wanted), str(found))


def _number(system: System, path: str) -> str:
    text = system.read(path) or ""
    if not text.isdecimal():
        raise FleetError(f"{path} cannot be read.")
    return text


def _pfc_in_words(paused: frozenset[int]) -> str:
    return f"on for priority {', '.join(map(str, sorted(paused)))}" if paused else "off"


def _ecn_in_words(sides: set[bool]) -> str:
    return "on in one direction only" if len(sides) > 1 else "on" if True in sides else "off"
