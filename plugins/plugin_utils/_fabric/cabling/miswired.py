"""Word the cables, and the whole devices, that are in the wrong place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import faceplate, position
from ....module_utils._fabric.model import Cable, End, cable
from ..findings import FabricFinding
from ..symptom import Symptom
from .differences import Move, Rewiring
from .identities import Identities
from .instruction import (
    CHECK,
    Instruction,
    as_planned,
    at_device,
    at_port,
    cable_name,
    folded,
    listed,
    twin_note,
    twin_of,
)
from .layout import Layout

MISWIRED = Symptom(CHECK, "miswired", Verdict.DEGRADED, Action.TICKET)
SWAPPED = Symptom(CHECK, "swapped", Verdict.DEGRADED, Action.TICKET)
SWAPPED_DEVICES = Symptom(CHECK, "swapped devices", Verdict.DEGRADED, Action.TICKET)
OTHER_NAME = Symptom(CHECK, "other name", Verdict.DEGRADED, Action.FIX_CONFIG)
_MOST_MOVES_IN_A_SENTENCE = 8


def word_rewirings(layout: Layout, rewirings: list[Rewiring]) -> Iterator[Instruction]:
    by_cages = defaultdict(list)
    for rewiring in rewirings:
        by_cages[_cages(layout, rewiring)].append(rewiring)
    for alike in by_cages.values():
        first = alike[0]
        moves = [move for rewiring in alike for move in rewiring.moves]
        symptom = SWAPPED if first.is_ring else MISWIRED
        if len(first.moves) > _MOST_MOVES_IN_A_SENTENCE:
            yield _in_steps(layout, symptom, alike, moves)
        else:
            message = _of_transceivers(layout, first) if len(alike) > 1 else _of_cables(layout, first)
            yield _instruction(layout, symptom, message, moves)


def word_identities(layout: Layout, identities: Identities) -> Iterator[Instruction]:
    for ring in identities.exchanged:
        yield _exchanged(layout, ring)
    for of_switches, source in ((True, "the switch sheet"), (False, "the hostname")):
        pairs = [pair for pair in identities.renamed if layout.is_switch(pair[0]) == of_switches]
        facts = [f"{layout.device_name(seen)} is cabled as the plan's {layout.device_name(old)}" for old, seen in pairs]
        if pairs:
            component = folded(layout.device_name(planned) for planned, _ in pairs)
            what = facts[0] if len(pairs) == 1 else f"The plan's {component} are there under other names"
            message = f"{what}. Correct {source}, or the plan."
            switches = [seen.guid for _, seen in pairs if of_switches]
            yield Instruction(FabricFinding(OTHER_NAME.at(component, message, facts), switches=switches))


def _cables_of(layout: Layout, devices: list[End]) -> list[Cable]:
    ports = (port for end in devices for port in layout.linked_devices[layout.device(end)])
    return sorted({cable(port, layout.actual[port]) for port in ports})


def _instruction(layout: Layout, symptom: Symptom, message: str, moves: list[Move]) -> Instruction:
    start = min(move.source for move in moves) if symptom is SWAPPED else moves[0].source
    evidence = [as_planned(layout, move.stays) for move in moves if move.stays in layout.rows]
    finding = symptom.at(layout.port(start), message, evidence)
    instruction = at_port(layout, start, finding, [cable(move.stays, move.source) for move in moves])
    return replace(instruction, rows=[layout.rows[move.target] for move in moves if move.target in layout.rows])


def _in_steps(layout: Layout, symptom: Symptom, rewirings: list[Rewiring], moves: list[Move]) -> Instruction:
    devices = folded(layout.device_name(move.source) for move in moves)
    message = f"{len(moves):,} cables at {devices} are in one another's ports. The technician's list has each move."
    context = f"It is one of {len(moves):,} that are in one another's ports: unplug them all first."
    obstacles = {rewiring.moves[0]: _obstacle(layout, rewiring) for rewiring in rewirings}
    steps = [
        _instruction(layout, symptom, f"Move {_step(layout, move)}. {context}{obstacles.get(move, '')}", [move])
        for move in moves
    ]
    return replace(_instruction(layout, symptom, message, moves), steps=steps)


def _exchanged(layout: Layout, ring: list[End]) -> Instruction:
    names = [layout.device_and_position(end) for end in ring]
    if len(ring) == 2:
        message = f"{listed(names)} have each other's cables. If only their names are swapped, correct those. "
        message += "Otherwise exchange the two, or all their cables port for port."
    else:
        steps = [f"from {source} to {target}" for target, source in zip(names, [*names[1:], names[0]])]
        message = f"{len(ring)} devices have each other's cables. If only their names are mixed up, correct those. "
        message += f"Otherwise move all cables, port for port, {listed(steps)}."
    finding = SWAPPED_DEVICES.at(folded(map(layout.device_name, ring)), message)
    if layout.is_switch(ring[0]):
        return at_device(layout, ring[0], FabricFinding(finding, switches=[end.guid for end in ring]))
    return at_device(
        layout, ring[0], FabricFinding(finding, _cables_of(layout, ring), hosts=sorted(map(layout.device, ring)))
    )


def _cages(layout: Layout, rewiring: Rewiring) -> frozenset[tuple[End, End]]:
    """The same for two rewirings that move both halves of the same transceivers."""
    pairs = [(move.source, move.target) for move in rewiring.moves]
    twins = [(twin_of(layout, source), twin_of(layout, target)) for source, target in pairs]
    seconds = [(one, other) for one, other in twins if one and other and one.port % 2 == other.port % 2 == 1]
    return frozenset(seconds if len(seconds) == len(pairs) and not rewiring.in_the_way else pairs)


def _of_transceivers(layout: Layout, rewiring: Rewiring) -> str:
    def cage(end: End) -> str:
        node = layout.placed(end)
        where = position(node)
        return f"{node.name} cage {faceplate(node, end.port).partition('/')[0]}" + (f" ({where})" if where else "")

    moves = rewiring.moves
    if rewiring.is_ring and len(moves) == 2:
        cages = listed([cage(source) for source in sorted(move.source for move in moves)])
        return f"Swap the transceivers in {cages}, each with both its cables."
    steps = [f"from {cage(move.source)} to {cage(move.target)}" for move in moves]
    return f"Move {counted(len(moves), 'transceiver')} with both cables: {', then '.join(steps)}."


def _of_cables(layout: Layout, rewiring: Rewiring) -> str:
    moves = rewiring.moves
    warning = twin_note(layout, list(dict.fromkeys(end for move in moves for end in (move.source, move.target))))
    if rewiring.is_ring and len(moves) == 2:
        one, other = sorted(moves, key=lambda move: move.source)
        return f"Swap {_plug(layout, one)}, with {_plug(layout, other)}.{warning}"
    steps = [_step(layout, move) for move in moves]
    if rewiring.is_ring:
        return f"Rotate {len(moves)} cables. Unplug them all, then move {'; '.join(steps)}.{warning}"
    return f"Move {'; then '.join(steps)}.{_obstacle(layout, rewiring)}{warning}"


def _plug(layout: Layout, move: Move) -> str:
    name = cable_name(layout, move.stays)
    return f"{name} from {layout.port(move.stays)}, now in {layout.port_and_position(move.source)}"


def _step(layout: Layout, move: Move) -> str:
    if move.source.guid == move.target.guid:
        return f"{_plug(layout, move)}, to port {faceplate(layout.nodes[move.target.guid], move.target.port)}"
    return f"{_plug(layout, move)}, to {layout.port_and_position(move.target)}"


def _obstacle(layout: Layout, rewiring: Rewiring) -> str:
    target = rewiring.moves[0].target
    if rewiring.in_the_way:
        far = layout.port(layout.actual[target])
        return (
            f" First find another port for the cable from {far}, which is in {layout.port(target)} and not in the plan."
        )
    if target in layout.disabled_on(target.guid):
        return f" Enable {layout.port(target)} too."
    if layout.device(target) not in layout.linked_devices:
        return f" {layout.device_name(target)} is nowhere in the fabric, so first check its name in the plan."
    return ""
