"""The fabric's named faults. Each is planted in ports or in a switch, and has a place of its own if none is named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lab.errors import LabError
from lab.fabric.counters import ERRORS
from lab.fabric.lab import FabricLab
from lab.fabric.wiring import LEAF, SPEED, SPINE, WIDTH, Port, Wiring

_FLAP = "flap"
_FLAPS = 3


@dataclass(frozen=True)
class Fault:
    description: str
    targets: str
    """The arguments of `plant` and `clear`, for people and for counting."""
    default: Callable[[Wiring], list[Any]]
    plant: Callable[..., object]
    clear: Callable[..., object]


def plant(lab: FabricLab, name: str, *targets: Port | str) -> list[Any]:
    """Return the ports or the switch that it is in."""
    found = _targets(lab, name, targets)
    entry = [name, *map(str, found)]
    if entry not in lab.state.faults:
        FAULTS[name].plant(lab, *found)
        with lab.changing() as state:
            state.faults.append(entry)
    return found


def plant_all(lab: FabricLab, faults: Sequence[tuple[str, Sequence[Port]]]) -> None:
    """OpenSM reroutes a few times for all of them, and not for each."""
    flapping = [port for name, ports in faults if name == "flapping-link" for port in ports]
    _flap(lab, *flapping)
    with lab.changing() as state:
        state.faults += [["flapping-link", str(port)] for port in flapping]
        for name, ports in faults:
            plant(lab, name, *ports)


def clear(lab: FabricLab, name: str, *targets: Port | str) -> None:
    """Without targets, wherever it was planted."""
    wanted = [name, *(map(str, _targets(lab, name, targets)) if targets else ())]
    for entry in reversed(lab.state.faults):
        if entry[: len(wanted)] == wanted:
            FAULTS[name].clear(lab, *_targets(lab, name, tuple(entry[1:])))
            with lab.changing() as state:
                state.faults.remove(entry)


def _targets(lab: FabricLab, name: str, given: tuple[Port | str, ...]) -> list[Any]:
    fault = FAULTS[name]
    if not given:
        return fault.default(lab.wiring)
    if len(given) != len(fault.targets.split()):
        raise LabError(f"{name} takes {fault.targets or 'no target'}.")
    if fault.targets != "SWITCH":
        return [lab.cable(port)[0] for port in given]
    if not lab.wiring.node(str(given[0])).is_switch:
        raise LabError(f"{given[0]} is not a switch.")
    return list(given)


def _uplink(leaf: int, index: int) -> Callable[[Wiring], list[Any]]:
    def choose(wiring: Wiring) -> list[Any]:
        leaves = wiring.switches(LEAF)
        uplinks = wiring.uplinks(leaves[leaf % len(leaves)].name)
        return [uplinks[index % len(uplinks)]]

    return choose


def _spine(index: int) -> Callable[[Wiring], list[Any]]:
    return lambda wiring: [wiring.switches(SPINE)[index].name]


def _two_rails(wiring: Wiring) -> list[Any]:
    if wiring.spec.rails == 1:
        raise LabError("A fabric of one rail has no wrong one.")
    return [Port(f"{wiring.hosts[-1]} {adapter}") for adapter in wiring.adapters[:2]]


def _swap(lab: FabricLab, one: Port, other: Port) -> None:
    ends = (*lab.cable(one), *lab.cable(other))
    if len(set(ends)) < len(ends):
        raise LabError("Name ports of two different cables.")
    with lab.changing():
        lab.connect(one, ends[3])
        lab.connect(other, ends[1])


def _grow(**steps: int) -> tuple[Callable[..., None], Callable[..., None]]:
    def start(lab: FabricLab, port: Port) -> None:
        lab.counters.add(port, **steps)
        with lab.changing() as state:
            state.growing[port] = state.growing.get(port, {}) | steps

    def stop(lab: FabricLab, port: Port) -> None:
        with lab.changing() as state:
            if others := {name: step for name, step in state.growing.pop(port).items() if name not in steps}:
                state.growing[port] = others

    return start, stop


def _flap(lab: FabricLab, *ports: Port) -> None:
    for change in (lab.unlink, lab.relink) * _FLAPS:
        with lab.changing():
            for port in ports:
                change(port, _FLAP)
    for end in (end for port in ports for end in lab.cable(port)):
        lab.counters.add(end, LinkDownedCounter=_FLAPS)


def _reboot(lab: FabricLab, switch: str) -> None:
    peers = [far for link in lab.links() for near, far in (link, link[::-1]) if near.node == switch]
    lab.power_off(switch)
    lab.power_on(switch)
    lab.record("switch_reboot", switch=switch)
    for far in peers:
        lab.counters.add(far, LinkDownedCounter=1)


def _mute(lab: FabricLab, switch: str) -> None:
    with lab.changing() as state:
        state.mute.append(switch)


def _unmute(lab: FabricLab, switch: str) -> None:
    with lab.changing() as state:
        state.mute.remove(switch)


def _carry(lab: FabricLab, port: Port, share: float) -> None:
    with lab.changing() as state:
        state.shares[port] = share


def _is_past(*_arguments: object) -> None:
    """The counters keep what it has added to them."""


FAULTS = {
    "swapped-cables": Fault(
        "The plugs in two ports have changed places",
        "PORT PORT",
        lambda wiring: _uplink(0, 0)(wiring) + _uplink(0, -1)(wiring),
        _swap,
        _swap,
    ),
    "wrong-rail": Fault("Two adapters of a host are each on the other's rail", "PORT PORT", _two_rails, _swap, _swap),
    "pulled-cable": Fault("Both ends are down", "PORT", _uplink(1, 1), FabricLab.unlink, FabricLab.relink),
    "narrow-link": Fault(
        "The link has one lane of four",
        "PORT",
        _uplink(2, 2),
        lambda lab, port: lab.set_rate(port, width=1),
        lambda lab, port: lab.set_rate(port, width=WIDTH),
    ),
    "slow-link": Fault(
        "The link has trained at EDR",
        "PORT",
        _uplink(3, 0),
        lambda lab, port: lab.set_rate(port, speed="EDR"),
        lambda lab, port: lab.set_rate(port, speed=SPEED),
    ),
    "weak-link": Fault(
        "The link looks well, and carries a quarter of its rate",
        "PORT",
        _uplink(0, 1),
        lambda lab, port: _carry(lab, port, 0.25),
        lambda lab, port: _carry(lab, port, 1),
    ),
    "rising-errors": Fault(
        "Symbol and receive errors grow with every reading",
        "PORT",
        _uplink(4, 1),
        *_grow(SymbolErrorCounter=500, PortRcvErrors=50),
    ),
    "congestion": Fault(
        "PortXmitWait grows with every reading, and nothing else",
        "PORT",
        _uplink(5, 2),
        *_grow(PortXmitWait=20_000_000),
    ),
    "saturated-counter": Fault(
        "SymbolErrorCounter has stopped at its limit",
        "PORT",
        _uplink(5, 0),
        lambda lab, port: lab.counters.set(port, SymbolErrorCounter=ERRORS["SymbolErrorCounter"]),
        lambda lab, port: lab.counters.set(port, SymbolErrorCounter=0),
    ),
    "flapping-link": Fault(f"The link goes down and up {_FLAPS} times", "PORT", _uplink(7, 1), _flap, _is_past),
    "dead-switch": Fault("The switch has no power", "SWITCH", _spine(-1), FabricLab.power_off, FabricLab.power_on),
    "rebooted-switch": Fault(
        "Its counters are empty, and each of its peers has lost the link once", "SWITCH", _spine(1), _reboot, _is_past
    ),
    "mute-switch": Fault(
        "Its links are up and it answers nothing: discovery is partial", "SWITCH", _spine(1), _mute, _unmute
    ),
    "no-manager": Fault("OpenSM has stopped", "", lambda _wiring: [], FabricLab.stop_manager, FabricLab.start_manager),
}
