"""The simulated fabric, as UFM sees it and acts on it."""

import re
import subprocess
from dataclasses import replace
from typing import Any

from lab.errors import LabError
from lab.fabric import wiring
from lab.fabric.lab import FabricLab
from lab.fabric.state import DISABLED

from .picture import Picture, Port, PortId, System

# ibsim cannot keep a link out of the routes, so an isolated one is unlinked, and UFM goes on showing it.
ISOLATED = "isolated by UFM"
HIDDEN = "not discovered by UFM"

_TRIES = 3
_SWITCH_NAME = re.compile(r"MF0;([^:]+):")
_COUNTER_ROW = re.compile(r"GUID 0x(\w+) port (\d+): (.*)")
_COUNTER = re.compile(r"\[(\w+) == (\d+)")


class Subnet:
    def __init__(self, lab: FabricLab) -> None:
        self.lab = lab
        self._nodes = lab.wiring.nodes
        self._by_any_guid = {guid: node for node in self._nodes.values() for guid in (node.guid, node.port_guid)}
        self._news_read = 0

    def id_of(self, port: wiring.Port) -> PortId:
        """A ConnectX-7's port has the GUID of its adapter. That ibsim gives it another is not shown."""
        return PortId(f"{self._nodes[port.node].guid:016x}", port.number)

    def lab_port(self, port: PortId) -> wiring.Port:
        return wiring.Port(self.lab.wiring.by_guid[int(port.guid, 16)].name, port.number)

    def picture(self, names: dict[str, str], *, with_absent: bool = False) -> Picture:
        """What the manager cannot reach is left out, and so a host's port that is down is simply not there."""
        real = self.lab.state
        held = {port: rest for port, why in real.held.items() if (rest := [each for each in why if each != ISOLATED])}
        state = replace(real, held=held)
        present = set(self._nodes if with_absent else state.directed_routes(self.lab.wiring))
        lids = self.lab.lids()
        picture, first_guids = Picture(), dict[str, str]()
        for node in self._nodes.values():
            guid = first_guids.setdefault(node.host or node.name, f"{node.guid:016x}")
            if node.name not in present:
                continue
            system = picture.systems.setdefault(guid, System(guid, names.get(guid) or _name(node), node.is_switch))
            for number in range(1, node.port_count + 1):
                at = wiring.Port(node.name, number)
                port = Port(self.id_of(at), system, _label(node, number), node.description, lids[node.name])
                port.is_disabled = DISABLED in held.get(at, [])
                picture.ports[port.id] = port
                system.ports.append(port)
        for link in state.links(self.lab.wiring):
            if all(end.node in present for end in link):
                width, speed = state.rate(link)
                for near, far in (link, link[::-1]):
                    port = picture.ports[self.id_of(near)]
                    port.peer, port.width, port.speed = self.id_of(far), f"{width}x", speed
        return picture

    def news(self) -> list[dict[str, Any]]:
        """What has happened to the fabric since the last call."""
        entries = self.lab.journal()[self._news_read :]
        self._news_read += len(entries)
        return [entry for entry in entries if entry.get("cause") not in (ISOLATED, HIDDEN)]

    def counters(self, *, of_traffic: bool = False) -> dict[PortId, dict[str, int]]:
        """Those that are zero may be left out."""
        command = [str(self.lab.directory / "libexec/ibqueryerrors"), *(["--counters"] if of_traffic else [])]
        # It exits with 1 if any counter has counted. One that failed must not pass for a fabric of zeros.
        for _ in range(_TRIES):
            text = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False).stdout
            if "## Summary" in text:
                break
        else:
            raise LabError(f"ibqueryerrors has failed {_TRIES} times.")
        return {
            PortId(f"{self._by_any_guid[int(guid, 16)].guid:016x}", int(number)): {
                name: int(value) for name, value in _COUNTER.findall(row)
            }
            for guid, number, row in _COUNTER_ROW.findall(text)
        }

    def take_out(self, port: PortId, reason: str) -> None:
        self.lab.unlink(self.lab_port(port), reason)

    def put_back(self, port: PortId, reason: str) -> None:
        self.lab.relink(self.lab_port(port), reason)

    def manager_log(self) -> str:
        return self.lab.manager_log.read_text(errors="replace")


def _name(node: wiring.Node) -> str:
    named = _SWITCH_NAME.match(node.description)
    return node.host or (named[1] if named else node.description)


def _label(node: wiring.Node, number: int) -> str:
    if node.port_count != wiring.TWIN_PORTS:
        return node.device or str(number)
    cage, half = divmod(number - 1, 2)
    return f"1/{cage + 1}/{half + 1}"
