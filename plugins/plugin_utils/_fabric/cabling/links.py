"""Links that are there, but narrow, slow or not in use."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from ....module_utils._core.findings import Action, Verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.model import INACTIVE, ISOLATED, LANE_GBPS, Link, Node
from ..findings import FabricFinding
from ..symptom import Symptom
from .directory import family
from .instruction import CHECK, Instruction, at_port, cable_name, folded, in_order, row_name, twin_note
from .layout import Layout
from .settings import Settings

NARROW = Symptom(CHECK, "narrow", Verdict.DEGRADED, Action.TICKET)
SLOW = Symptom(CHECK, "slow", Verdict.DEGRADED, Action.TICKET)
INACTIVE_LINKS = Symptom(CHECK, "inactive", Verdict.DEGRADED, Action.FIX_CONFIG)
Rate = TypeVar("Rate")
_FULL_WIDTH = 4
# More links than this with the same shortfall have one cause, which is not their cables.
_MOST_LISTED_APART = 32


class _Shortfall(NamedTuple):
    symptom: Symptom
    seen: str
    wanted: str


def check_rates(layout: Layout, settings: Settings, tiers: Mapping[str, int]) -> Iterator[Instruction]:
    """An isolated link is out of use, and whoever isolated it knows why."""
    nodes = layout.fabric.nodes
    has_rails = any(node.rail is not None for node in nodes.values())
    kinds = {guid: _kind(node, tiers) for guid, node in nodes.items() if node.is_switch or node.is_host_adapter}
    alike: dict[frozenset[Hashable], list[Link]] = defaultdict(list)
    for link in layout.fabric.links:
        one, other = link.ends
        if link.state != ISOLATED and one.guid in kinds and other.guid in kinds:
            alike[frozenset((kinds[one.guid], kinds[other.guid]))].append(link)

    short = defaultdict(list)
    for links in alike.values():
        is_compute = not has_rails or all(_computes(nodes[end.guid]) for end in links[0].ends)
        judge = cache(_Standard(links, settings if is_compute else Settings()).shortfall)
        for link in links:
            row = layout.rows.get(link.ends[0]) or layout.rows.get(link.ends[1])
            if shortfall := judge(link.width, link.speed, row and row.gbps):
                short[shortfall].append(link)
    for shortfall, links in short.items():
        if len(links) > _MOST_LISTED_APART:
            yield _word_many(layout, shortfall, links, has_rails)
        else:
            yield from (_word_one(layout, shortfall, link, has_rails) for link in links)


def check_states(layout: Layout) -> Iterator[Instruction]:
    """Isolated links are for `fabric_isolation` to report, whoever isolated them."""
    fabric = layout.fabric
    if cables := [link.ends for link in fabric.links if link.state == INACTIVE and fabric.is_cable(link)]:
        hosts = layout.hosts_on(cables)
        message = (
            f"No subnet manager has brought up {counted(len(cables), 'link')} that the cable has trained. "
            "Check that one runs, and look for these ports in its log."
        )
        finding = INACTIVE_LINKS.faulty_if(hosts).at("subnet manager", message, in_order(layout, cables))
        yield Instruction(FabricFinding(finding, cables, hosts=hosts))


def _kind(node: Node, tiers: Mapping[str, int]) -> Hashable:
    """A manager's adapter may be slower than a GPU's, and an old switch than a new one."""
    if node.is_switch:
        model = node.description.partition(":")[2].partition("/")[0]
        return tiers.get(node.guid), node.port_count, model
    if node.rail is not None:
        return "compute"
    return (family(node.host), node.device) if node.host else node.description


def _computes(node: Node) -> bool:
    return node.is_switch or node.rail is not None


def _stops_jobs(layout: Layout, links: list[Link], has_rails: bool) -> bool:
    nodes = (layout.nodes[end.guid] for link in links for end in link.ends)
    return any(node.host and (not has_rails or _computes(node)) for node in nodes)


class _Standard:
    """What is expected of links that are alike: the plan's word, else the options', else what most of them have."""

    def __init__(self, links: list[Link], settings: Settings) -> None:
        self._settings = settings
        self._width = _usual(Counter(link.width for link in links if link.width))
        self._speed = _usual(Counter(link.speed for link in links if link.speed))

    def shortfall(self, width: int, speed: str, planned_gbps: float | None) -> _Shortfall | None:
        seen, lane = f"{width}x{speed}", LANE_GBPS.get(speed, 0)
        if planned_gbps and width and lane:
            symptom = NARROW if width < _FULL_WIDTH and _FULL_WIDTH * lane >= planned_gbps else SLOW
            wanted = f"the plan has {planned_gbps:g} Gb/s"
            return (
                _Shortfall(symptom, f"{seen}, {width * lane:g} Gb/s", wanted) if width * lane < planned_gbps else None
            )
        lanes = self._settings.link_width or self._width
        if 0 < width < (lanes or 0):
            basis = "`link_width` is" if self._settings.link_width else "links like it have"
            return _Shortfall(NARROW, seen, f"{basis} {lanes}x")
        if width == 1 and not self._settings.link_width:
            return _Shortfall(NARROW, seen, "a sound link has at least 2x")
        usual = self._settings.link_speed or self._speed
        if 0 < lane < LANE_GBPS.get(usual or "", 0):
            basis = "`link_speed` is" if self._settings.link_speed else "links like it have"
            return _Shortfall(SLOW, seen, f"{basis} {usual}")
        return None


def _usual(counts: Counter[Rate]) -> Rate | None:
    """What two in three have."""
    return next((rate for rate, count in counts.items() if 3 * count >= 2 * counts.total()), None)


def _word_one(layout: Layout, shortfall: _Shortfall, link: Link, has_rails: bool) -> Instruction:
    near, far = layout.switch_first(link.ends)
    remedy = f"Clean and reseat {cable_name(layout, near)} at both ends, and replace it if that does not help."
    if not layout.fabric.is_cable(link):
        remedy = "It runs inside the chassis: reseat the two modules."
    message = (
        f"The link between {layout.port_and_position(near)} and {layout.port_and_position(far)} runs at "
        f"{shortfall.seen}, where {shortfall.wanted}. {remedy}{twin_note(layout, link.ends)}"
    )
    symptom = shortfall.symptom.faulty_if(_stops_jobs(layout, [link], has_rails))
    evidence = [row_name(layout.rows[near])] if near in layout.rows else []
    return at_port(layout, near, symptom.at(layout.port(near), message, evidence), [link.ends])


def _word_many(layout: Layout, shortfall: _Shortfall, links: list[Link], has_rails: bool) -> Instruction:
    cables = [link.ends for link in links]
    ends = Counter(layout.device_name(end) for own in cables for end in own if layout.is_switch(end))
    switches = [name for name, count in ends.items() if count == len(cables)] or list(ends)
    message = (
        f"{len(cables):,} links of {folded(switches)} run at {shortfall.seen}, where {shortfall.wanted}. "
        "Check the ports' settings and the kind of cable, or correct what is expected."
    )
    hosts = layout.hosts_on(cables)
    symptom = shortfall.symptom._replace(action=Action.FIX_CONFIG).faulty_if(_stops_jobs(layout, links, has_rails))
    return Instruction(
        FabricFinding(symptom.at(folded(switches), message, in_order(layout, cables)), cables, hosts=hosts)
    )
