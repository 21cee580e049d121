"""Word the planned cables that have no link, as few findings as their causes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.names import natural_key
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import faceplate, position
from ....module_utils._fabric.model import Cable, End, cable
from ..findings import FabricFinding
from ..symptom import Symptom
from .directory import as_guid
from .instruction import (
    CHECK,
    Instruction,
    as_planned,
    at_device,
    at_port,
    cable_name,
    folded,
    in_order,
    listed,
    twin_note,
    twin_of,
)
from .layout import Layout

MISSING = Symptom(CHECK, "missing", Verdict.DEGRADED, Action.TICKET)
ABSENT_SWITCH = Symptom(CHECK, "absent switch", Verdict.FAULTY, Action.TICKET)
ABSENT_HOST = Symptom(CHECK, "absent host", Verdict.FAULTY, Action.TICKET)
DISABLED = Symptom(CHECK, "disabled", Verdict.DEGRADED, Action.FIX_CONFIG)
_MOST_PLACED = 4


def word_missing(layout: Layout, missing: list[Cable]) -> Iterator[Instruction]:
    left = set(missing)
    dark: dict[str, list[End]] = defaultdict(list)
    for end in sorted(end for ends in missing for end in ends):
        if layout.device(end) not in layout.linked_devices:
            dark[layout.device(end)].append(end)
    switches = {device: ends for device, ends in dark.items() if layout.is_switch(ends[0])}
    for group in _cabled_together(layout, switches):
        cables = sorted({cable(end, layout.expected[end]) for device in group for end in switches[device]})
        left.difference_update(cables)
        yield _absent_switches(layout, [switches[device][0] for device in group], cables)
    hosts = defaultdict(list)
    for end in (end for ends in dark.values() for end in ends if cable(end, layout.expected[end]) in left):
        hosts[layout.nodes[end.guid].host or position(layout.placed(end))].append(end)
    for ends in hosts.values():
        if len(cables := sorted(left.intersection(cable(end, layout.expected[end]) for end in ends))) > 1:
            left.difference_update(cables)
            word = _absent_host if layout.nodes[ends[0].guid].host else _absent_adapters
            yield word(layout, ends[0], cables)
    yield from _single_cables(layout, left)


def word_disabled(layout: Layout, cables: list[Cable]) -> Iterator[Instruction]:
    disabled = set(layout.fabric.disabled_ports)
    by_switch = defaultdict(list)
    for end in sorted(next(end for end in ends if end in disabled) for ends in cables):
        by_switch[end.guid].append(end)
    for ends in by_switch.values():
        own, switch = [cable(end, layout.expected[end]) for end in ends], layout.nodes[ends[0].guid]
        ports = ", ".join(faceplate(switch, end.port) for end in ends)
        message = (
            f"{switch.name} port {ports} is disabled, though the plan has a cable there. Enable it"
            if len(ends) == 1
            else f"{switch.name} ports {ports} are disabled, though the plan has cables there. Enable them"
        )
        hosts = layout.hosts_on(own)
        finding = DISABLED.faulty_if(hosts).at(switch.name, f"{message}, unless that is meant.", in_order(layout, own))
        yield Instruction(FabricFinding(finding, own, hosts=hosts))


def _cabled_together(layout: Layout, switches: dict[str, list[End]]) -> Iterator[list[str]]:
    """Switches behind a dead one vanish with it, and so do the chips of a chassis."""
    left, chassis = dict(switches), defaultdict(list)
    for guid in switches:
        chassis[layout.nodes[guid].chassis].append(guid)
    while left:
        group = [next(iter(left))]
        ends = list(left.pop(group[0]))
        while ends:
            end = ends.pop()
            chips = chassis.pop(layout.nodes[end.guid].chassis, [])
            for neighbour in filter(left.__contains__, [layout.expected[end].guid, *chips]):
                group.append(neighbour)
                ends += left.pop(neighbour)
        yield group


def _absent_switches(layout: Layout, switches: list[End], cables: list[Cable]) -> Instruction:
    switches.sort(key=lambda end: natural_key(layout.device_name(end)))
    names, hosts = folded(map(layout.device_name, switches)), layout.hosts_on(cables)
    chassis, *others = {layout.nodes[end.guid].system_guid for end in switches}
    if len(switches) == 1:
        message = f"{layout.device_and_position(switches[0])} is not in the fabric, which leaves "
        message += f"{counted(len(cables), 'planned cable')} without a link. Check its power, and that it has booted."
    elif chassis and not others:
        message = f"{len(switches):,} chips of {chassis} are not in the fabric: {names}. "
        message += "Check its power and its modules."
        names = chassis
    else:
        few = listed([layout.device_and_position(end) for end in switches]) if len(switches) <= _MOST_PLACED else names
        message = f"{len(switches):,} switches that are cabled together are not in the fabric: {few}. "
        message += "Check their power, and their cables to the rest."
    if hosts:
        message += f" This takes links from {folded(hosts)}."
    finding = ABSENT_SWITCH.at(names, message, in_order(layout, cables))
    known = [end.guid for end in switches if as_guid(end.guid) == end.guid]
    return at_device(layout, switches[0], FabricFinding(finding, cables, known, hosts))


def _absent_host(layout: Layout, end: End, cables: list[Cable]) -> Instruction:
    message = (
        f"{layout.device_and_position(end)} is not in the fabric: none of its cables has a link. "
        "Check that it is on and has loaded its adapters' driver, and only then its cables."
    )
    finding = ABSENT_HOST.at(layout.device_name(end), message, in_order(layout, cables))
    return at_device(layout, end, FabricFinding(finding, cables, hosts=layout.hosts_on(cables)))


def _absent_adapters(layout: Layout, end: End, cables: list[Cable]) -> Instruction:
    """Only a link tells whose adapter a GUID is. These have one position in the plan, or none."""
    where = position(layout.placed(end))
    hosts = f"their host ({where}) is" if where else "their hosts are"
    message = (
        f"{len(cables):,} cables to adapters that the plan names by GUID have no link. "
        f"Check that {hosts} on, and only then the cables."
    )
    finding = MISSING._replace(verdict=Verdict.FAULTY).at(where or "adapters", message, in_order(layout, cables))
    return Instruction(FabricFinding(finding, cables), steps=list(_single_cables(layout, set(cables))))


def _single_cables(layout: Layout, cables: set[Cable]) -> Iterator[Instruction]:
    by_end = {end: ends for ends in cables for end in ends}
    done: set[Cable] = set()
    for ends in sorted(cables):
        if ends in done:
            continue
        near, far = layout.switch_first(ends)
        twins = [(end, by_end[twin]) for end in (near, far) if (twin := twin_of(layout, end)) and twin in by_end]
        if twins and twins[0][1] not in (ends, *done):
            near, together = twins[0][0], [ends, twins[0][1]]
            message = (
                f"Both ports in the cage of {layout.port_and_position(near)} have no link. Check that their "
                f"transceiver is seated, or replace it. It carries {listed(in_order(layout, together))}."
            )
        else:
            together = [ends]
            message = (
                f"Plug in or reseat {cable_name(layout, near)} between {layout.port_and_position(near)} and "
                f"{layout.port_and_position(far)}: it has no link.{_if_off(layout, far)}{twin_note(layout, ends)}"
            )
        done.update(together)
        evidence = [as_planned(layout, layout.switch_first(own)[0]) for own in together]
        to_a_host = not all(map(layout.joins_switches, together))
        finding = MISSING.faulty_if(to_a_host).at(layout.port(near), message, evidence)
        yield at_port(layout, near, finding, together)


def _if_off(layout: Layout, end: End) -> str:
    if layout.device(end) in layout.linked_devices:
        return ""
    return f" First check that {layout.nodes[end.guid].host or 'its host'} is on."
