"""The cabling check and the burn-in's planner, on a simulated fabric that real OpenSM has routed."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.costs import measure, measure_call
from benchmarks.figures import Figure, Measured, Targets
from benchmarks.table_walk import Pair, TableWalk
from lab.fabric import faults
from lab.fabric.lab import FabricLab, running
from lab.fabric.wiring import Spec
from plugins.module_utils._fabric.connection import FILE, Connection
from plugins.module_utils._fabric.discovery import discover
from plugins.module_utils._fabric.forwarding import parse_tables
from plugins.module_utils._fabric.model import Fabric
from plugins.plugin_utils._fabric.burn_in.network import Network
from plugins.plugin_utils._fabric.burn_in.planner import plan_by_routes
from plugins.plugin_utils._fabric.burn_in.routes import Routes
from plugins.plugin_utils._fabric.cabling.check import check_cabling
from plugins.plugin_utils._fabric.cabling.reader import read_plan
from plugins.plugin_utils._fabric.findings import FabricFinding

RAILS = 8
REPEATS, SEEDS = 3, 5


def run(hosts: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as name, running(Path(name), Spec(hosts, RAILS)) as lab:
        return [*_burn_in(lab), _cabling(lab)]


def _time_of(lab: FabricLab, tool: str, *arguments: str) -> Measured:
    """Without its memory, which would be a whole process's against our heap."""
    command = [str(lab.real_program(tool)), *arguments]
    return Measured(min(measure(command, lab.directory).wall for _ in range(REPEATS)))


def _save_discovery(lab: FabricLab) -> Connection:
    saved = lab.directory / "ibnetdiscover.txt"
    saved.write_text(lab.real("ibnetdiscover"))
    return Connection(FILE, path=str(saved))


def _cabling(lab: FabricLab) -> Figure:
    ports = faults.plant(lab, "swapped-cables")
    check = partial(_check, _save_discovery(lab), lab.plan)
    findings = check()
    if len(findings) != 1 or ports[0].node not in findings[0].finding.message:
        raise RuntimeError(f"One swapped pair was planted, and the check found {findings[:5]}")
    return Figure(
        f"Reading a saved discovery of {len(lab.wiring.cables)} links and comparing it with the plan",
        measure_call(check, REPEATS).on_the_clock,
        "the time that ibnetdiscover takes to make it",
        _time_of(lab, "ibnetdiscover"),
        "s",
        Targets(most_ratio=1),
        f"It reads both files and finds the one swapped pair, without Ansible's start; best of {REPEATS} each.",
    )


def _check(saved: Connection, plan: Path) -> list[FabricFinding]:
    return check_cabling(discover(saved), read_plan([plan], {}, (), None)).findings


def _burn_in(lab: FabricLab) -> list[Figure]:
    fabric, tables = discover(_save_discovery(lab)), lab.real("dump_fts", "-n")
    rounds = _plan(lab, fabric, tables)
    walk = TableWalk(lab.wiring, lab.lids(), tables)
    for pairs in rounds:
        if any(len(set(adapters)) < len(pairs) for adapters in zip(*pairs, strict=True)):
            raise RuntimeError("An adapter sends or receives two flows in one round.")
    if missed := walk.routable - walk.loaded(pair for pairs in rounds for pair in pairs):
        raise RuntimeError(f"The plan leaves out {len(missed)} routable links, such as {min(missed)}.")
    at_random = sorted(map(walk.random_rounds, range(SEEDS)))
    return [
        Figure(
            f"Burn-in of {len(lab.wiring.hosts)} hosts",
            Measured(len(rounds)),
            "those of random pairing",
            Measured(statistics.median(at_random)),
            "rounds",
            Targets(most_amount=2),
            f"A separate walk of OpenSM's tables finds load on all {len(walk.routable)} directions of links that any "
            f"route between GPU hosts takes, of {2 * len(lab.wiring.cables)}. Random pairing counts with the median "
            f"of {SEEDS} seeds, which took {at_random[0]} to {at_random[-1]}.",
        ),
        Figure(
            "Planning that burn-in",
            measure_call(partial(_plan, lab, fabric, tables), rounds=1).on_the_clock,
            "the time that dump_fts takes to read the tables",
            _time_of(lab, "dump_fts", "-n"),
            "s",
            Targets(most_amount=15),
            "From the text of `dump_fts -n` to the pairs, once.",
        ),
    ]


def _plan(lab: FabricLab, fabric: Fabric, tables: str) -> list[list[Pair]]:
    names = {f"0x{node.guid:016x}": node.name for node in lab.wiring.nodes.values() if node.host in lab.wiring.hosts}
    network = Network(fabric, names)
    plan = plan_by_routes(Routes(network, parse_tables(tables), network.adapters))
    return [
        [(names[network.starts[flow.sender].guid], names[network.starts[flow.receiver].guid]) for flow in flows]
        for flows in plan.rounds
    ]
