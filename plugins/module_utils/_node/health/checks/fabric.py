"""The compute adapters are there, up and at full rate."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Action, Verdict
from ...adapters import Adapter
from .. import sources
from ..check import Check, Node, NotApplicableError, Problem


def _ports(node: Node) -> Iterator[Problem]:
    expected = node.expected.profile.fabric
    adapters = node.read(sources.adapters)
    if not expected.adapters:
        yield from _cabled_ports(list(adapters.values()))
    for name in expected.adapters:
        if name in adapters:
            yield from _compute_port(adapters[name], expected.rate_gbps)
        else:
            yield Problem("missing", name, Verdict.FAULTY, Action.POWER_CYCLE, f"{name} is missing", list(adapters))


def _compute_port(port: Adapter, rate_gbps: int | None) -> Iterator[Problem]:
    def faulty(code: str, action: Action, message: str) -> Problem:
        return Problem(code, port.name, Verdict.FAULTY, action, message)

    def unreadable(what: str) -> Problem:
        return Problem("unreadable", port.name, Verdict.UNKNOWN, Action.NONE, f"{port.name} has no readable {what}")

    if port.state is None or port.physical_state is None:
        yield unreadable("state")
    elif port.physical_state != "LinkUp":
        yield faulty("link down", Action.TICKET, f"{port.name} is {port.physical_state}, expected LinkUp")
    elif port.state != "ACTIVE":
        yield faulty("not active", Action.FIX_CONFIG, _not_active(port))
    elif rate_gbps is not None:
        if port.rate_gbps is None:
            yield unreadable("rate")
        elif port.rate_gbps < rate_gbps:
            yield faulty("slow", Action.TICKET, f"{port.name} runs at {port.rate_gbps:g} Gb/s, expected {rate_gbps}")


def _cabled_ports(adapters: list[Adapter]) -> Iterator[Problem]:
    """Without a profile, a port that is down may be unused, and a slow one may be for storage."""
    cabled = [port for port in adapters if port.link_layer == "InfiniBand" and port.physical_state == "LinkUp"]
    if not cabled:
        raise NotApplicableError("the profile names no adapters, and no InfiniBand port has a link")
    for port in cabled:
        if port.state != "ACTIVE":
            yield Problem("not active", port.name, Verdict.DEGRADED, Action.FIX_CONFIG, _not_active(port))


def _not_active(port: Adapter) -> str:
    hint = ": no subnet manager has set it up" if port.state == "INIT" else ""
    return f"{port.name} has a link but is {port.state or 'unreadable'}, expected ACTIVE{hint}"


PORTS = Check("fabric_ports", "Fabric ports", _ports)
