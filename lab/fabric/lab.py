"""One simulated fabric. All its state is in one directory, so any process can look at it and change it.

    with running(directory, Spec(hosts=15, rails=2)) as lab:    # or FabricLab.at(directory), for one that is up
        lab.unlink("leaf01:5")
        lab.run("iblinkinfo").stdout

A port is a `Port(node, number)`, or text: `leaf01:5`, `gpu001:mlx5_0`. Nodes are `leaf01`, `spine01`, `core01`,
`gpu001 mlx5_0` and the manager's `head01 mlx5_0`, whatever their descriptions say. A cable is a pair of ports, the
lower first. Every change returns when OpenSM has rerouted; several in one `with lab.changing():` share that wait.

The plan        wiring.nodes, .by_guid, .cables, .peers, .hosts, .adapters, .manager, .switches(tier), .uplinks(name)
The present     cables(), links() (those that are up), peer(port), rate(port), reachable(), lid(node), lids(),
                route(source, target), is_disabled(port), has_manager(), state (see state.py)
Changes         unlink(port), relink(port), disable(port), enable(port), connect(one, other), set_rate(port, ...),
                power_off(switch), power_on(switch), start_manager(), stop_manager(), settle()
Counters        counters.read(port), .set(port, NAME=value), .add(port, NAME=amount), .advance()
Faults          faults.plant(lab, name, *targets), faults.clear(lab, name, *targets), state.faults
Tools           run(tool, *arguments), console(*commands), bin (for PATH), environment(host), manager_log
The site        plan, switch_sheet, inventory (paths; see site.py)
History         journal(): a dict for each event, oldest first, with `id` (from 1), `time`, `kind`, `ports`, and:
                link_down, link_up            `cause`: pulled, disabled, moved, switch, flap, or unlink's reason
                switch_down, _up, _reboot     `switch`
                counters_set                  `values`
                rate_set                      `width`, `speed`
                manager_down, manager_up
Other servers   simulator.spawn(name, command, environment) starts one that ends with the fabric.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lab.commands import call
from lab.errors import LabError
from lab.fabric import changes, console, hosts, site
from lab.fabric.counters import Counters
from lab.fabric.simulator import Simulator
from lab.fabric.state import DISABLED, PULLED, State
from lab.fabric.wiring import Cable, Port, Spec, Wiring

_DESCRIPTION = "fabric-lab.json"
_LID = re.compile(r"^([0-9a-f]{16})\t\[[01]\].* lid (\d+)", re.MULTILINE)
_HOP = re.compile(r'^\[(\d+)\] -> "[SH]-(\w+)"\[(\d+)\]', re.MULTILINE)


class FabricLab:
    def __init__(self, directory: Path, spec: Spec) -> None:
        self.directory = directory = directory.resolve()
        self.wiring = Wiring(spec)
        self.simulator = Simulator(directory)
        self.counters = Counters(self)
        self.bin, self.manager_log = directory / "bin", self.simulator.manager_log
        self.plan, self.switch_sheet = directory / site.PLAN, directory / site.SWITCH_SHEET
        self.inventory = directory / site.INVENTORY
        self._thread = threading.local()

    @classmethod
    def at(cls, directory: Path) -> "FabricLab":
        try:
            return cls(directory, Spec(**json.loads((directory / _DESCRIPTION).read_text())))
        except FileNotFoundError:
            raise LabError("The fabric is not up. Start it with `lab/ctl fabric up`.") from None

    def start(self) -> None:
        """One that fails or is interrupted leaves nothing behind."""
        if self.directory.exists() and any(self.directory.iterdir()):
            raise LabError(f"{self.directory} is not empty. If a fabric is up, run `lab/ctl fabric down`.")
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            (self.directory / _DESCRIPTION).write_text(json.dumps(asdict(self.wiring.spec)))
            (self.directory / "journal").touch()
            State().save(self.directory / "state.json")
            site.write(self.directory, self.wiring)
            hosts.write(self.directory, self.wiring, self.simulator.socket_name)
            self.simulator.start(self.wiring)
            self.simulator.start_manager()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.simulator.stop()
        shutil.rmtree(self.directory)

    @property
    def state(self) -> State:
        return getattr(self._thread, "state", None) or State.load(self.directory / "state.json")

    def cables(self) -> list[Cable]:
        return self.state.cables(self.wiring)

    def links(self) -> list[Cable]:
        return self.state.links(self.wiring)

    def peer(self, port: Port | str) -> Port | None:
        return self.state.peer(self.wiring, self.wiring.port(port))

    def cable(self, port: Port | str) -> Cable:
        """This port, and the one that it is cabled to."""
        if (far := self.peer(port)) is None:
            raise LabError(f"{port} has no cable.")
        return self.wiring.port(port), far

    def rate(self, port: Port | str) -> tuple[int, str]:
        return self.state.rate(self.cable(port))

    def is_disabled(self, port: Port | str) -> bool:
        return DISABLED in self.state.held.get(self.wiring.port(port), [])

    def reachable(self) -> set[str]:
        return set(self.state.directed_routes(self.wiring))

    def has_manager(self) -> bool:
        return self.simulator.process("opensm") is not None

    def lid(self, node: str) -> int:
        return int(_LID.findall(self.console(f'Dump "{self.wiring.node(node).id}"'))[0][1])

    def lids(self) -> dict[str, int]:
        by_guid = {int(guid, 16): int(lid) for guid, lid in _LID.findall(self.console("Dump"))}
        return {name: by_guid[node.port_guid] for name, node in self.wiring.nodes.items()}

    def route(self, source: str, target: str) -> list[tuple[Port, Port]]:
        """Each hop's way out and way in, by the tables that OpenSM has set. Empty if they do not lead there."""
        text = self.console(f"Route {self.lid(source)} {self.lid(target)}")
        hops, here = [], source
        for way_out, guid, way_in in _HOP.findall(text) if "To node" in text else []:
            there = self.wiring.by_guid[int(guid, 16)].name
            hops.append((Port(here, int(way_out)), Port(there, int(way_in))))
            here = there
        return hops

    @contextlib.contextmanager
    def changing(self) -> Iterator[State]:
        """What is done to this state is done to the fabric at the end."""
        if getattr(self._thread, "state", None):
            yield self._thread.state
            return
        with self.lock("state"):
            before, self._thread.state = self.state, self.state
            try:
                yield self._thread.state
                after = self._thread.state
            finally:
                self._thread.state = None
            changes.apply(self, before, after)

    def unlink(self, port: Port | str, reason: str = PULLED) -> None:
        """The port stays down until `relink` has been called with each reason."""
        port = self.wiring.port(port)
        with self.changing() as state:
            state.held[port] = sorted({*state.held.get(port, []), reason})

    def relink(self, port: Port | str, reason: str = PULLED) -> None:
        port = self.wiring.port(port)
        with self.changing() as state:
            if others := [other for other in state.held.pop(port, []) if other != reason]:
                state.held[port] = others

    def disable(self, port: Port | str) -> None:
        self.unlink(port, DISABLED)

    def enable(self, port: Port | str) -> None:
        self.relink(port, DISABLED)

    def connect(self, one: Port | str, other: Port | str) -> None:
        """The ports that these were cabled to are left empty."""
        one, other = self.wiring.port(one), self.wiring.port(other)
        with self.changing() as state:
            state.moved |= {far: None for far in (self.peer(one), self.peer(other)) if far}
            state.moved |= {one: other, other: one}

    def set_rate(self, port: Port | str, width: int | None = None, speed: str | None = None) -> None:
        """A width of 1, 2 or 4, and a speed of FDR, EDR or HDR."""
        port = self.wiring.port(port)
        with self.changing() as state:
            if width:
                state.widths[port] = width
            if speed:
                state.speeds[port] = speed

    def power_off(self, switch: str) -> None:
        with self.changing() as state:
            state.dead = sorted({*state.dead, self.wiring.node(switch).name})

    def power_on(self, switch: str) -> None:
        with self.changing() as state:
            state.dead = [name for name in state.dead if name != switch]

    def start_manager(self, engine: str = "ftree", *, roots: bool = True) -> None:
        """Without `roots`, ftree gives way to minhop as soon as an uplink is missing."""
        with self.lock("state"):
            self.simulator.stop_manager()
            self.simulator.start_manager(engine, roots=roots)
            changes.impose_rates(self, self.state)
        self.record("manager_up")

    def stop_manager(self) -> None:
        self.simulator.stop_manager()
        self.record("manager_down")

    def settle(self) -> None:
        """Wait for OpenSM, after a change that was made through `console`."""
        with self.lock("state"):
            changes.settle(self, self.state)
            changes.impose_rates(self, self.state)

    def console(self, *commands: str) -> str:
        """Neither `links` nor the journal knows what is done here."""
        return console.send(self.directory, *commands)

    def console_name(self, port: Port) -> str:
        return f'"{self.wiring.nodes[port.node].id}"[{port.number}]'

    def environment(self, host: str | None = None) -> dict[str, str]:
        """Add it to a program's own, and the program is on that host, or else on the manager's."""
        return hosts.environment(self.directory, host)

    def run(self, *command: str, host: str | None = None, timeout: float = 300) -> subprocess.CompletedProcess[str]:
        environment = os.environ | self.environment(host)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout, check=False)

    def real(self, tool: str, *arguments: str) -> str:
        """The output of a real tool, which must succeed, with none of the lab's additions."""
        return call(self.real_program(tool), *arguments)

    def real_program(self, tool: str) -> Path:
        return self.directory / "libexec" / tool

    def lock(self, name: str) -> contextlib.AbstractContextManager[None]:
        return console.locked(self.directory / f"{name}.lock")

    def record(self, kind: str, ports: Sequence[Port] = (), **details: object) -> None:
        with (self.directory / "journal").open("a") as journal:
            journal.write(json.dumps({"time": time.time(), "kind": kind, "ports": ports, **details}) + "\n")

    def journal(self) -> list[dict[str, Any]]:
        events = map(json.loads, (self.directory / "journal").read_text().split("\n")[:-1])
        return [
            {**event, "id": number, "ports": [Port(*port) for port in event["ports"]]}
            for number, event in enumerate(events, 1)
        ]


@contextlib.contextmanager
def running(directory: Path, spec: Spec | None = None) -> Iterator[FabricLab]:
    """A fabric in a new directory under this one, which is stopped and removed at the end."""
    lab = FabricLab(directory / "fabric", spec or Spec())
    lab.start()
    try:
        yield lab
    finally:
        lab.stop()
