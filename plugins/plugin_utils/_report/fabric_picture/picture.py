"""A fabric by tier. Thousands of good links are a few ribbons, and only the bad ones are lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....module_utils._core.findings import Verdict
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import position
from ....module_utils._fabric.model import Cable, Fabric
from ..._fabric.findings import FabricFinding
from ..frame.frame import render_part
from .layout import BETWEEN_BANDS, TILE_HEIGHT, WIDTH, Box, Layout, lay_out

PICTURE = Path(__file__).parent
_MOST_MARKED = 60
# More than this is a whole switch's worth, whose lines would hide everything else.
_MOST_LINES_IN_A_MARK = 8
_BADGE = 19
# The odd cable between two blocks is a miswiring, not a part of the design.
_LEAST_SHARE_OF_A_RIBBON = 0.1

Point = tuple[float, float]


@dataclass(frozen=True)
class Ribbon:
    corners: list[Point]
    links: int
    label: Point


@dataclass(frozen=True)
class Line:
    start: Point
    between_bands: Point
    """Where a badge hides no switch."""
    end: Point | None = None

    @property
    def points(self) -> list[Point]:
        return [self.start, self.between_bands, *([self.end] if self.end else [])]


@dataclass(frozen=True)
class Mark:
    number: int
    verdict: str
    message: str
    lines: list[Line]
    badge: Point


def fabric_picture(fabric: Fabric, findings: Sequence[FabricFinding]) -> str:
    """Markup for a page that has `PICTURE` among its parts. A mark's number is its finding's place, from 1."""
    layout = lay_out(fabric)
    verdicts: dict[str, str] = {}
    marks: list[Mark] = []
    for number, entry in enumerate(findings, start=1):
        verdict = "remark" if entry.finding.verdict is Verdict.HEALTHY else entry.finding.verdict.value
        switches = _switches_of(entry, layout)
        # A switch that is gone has no tile. Its neighbours show where it was, but are not at fault.
        is_gone = bool(entry.switches) and layout.tiles.keys().isdisjoint(entry.switches)
        for guid in switches:
            if verdicts.get(guid, "remark") == "remark":
                verdicts[guid] = "remark" if is_gone else verdict
        if switches and len(marks) < _MOST_MARKED:
            lines = _lines(entry.cables, layout) if len(entry.cables) <= _MOST_LINES_IN_A_MARK else []
            tile = layout.tiles[switches[0]]
            badge = _free_spot(lines[0].between_bands if lines else (tile.x + tile.width, tile.y), marks)
            if lines:
                lines[0] = replace(lines[0], between_bands=badge)
            marks.append(Mark(number, verdict, entry.finding.message, lines, badge))
    return render_part(
        PICTURE,
        width=WIDTH,
        layout=layout,
        ribbons=_ribbons(fabric, layout),
        titles={guid: _title(fabric, guid) for guid in layout.tiles},
        verdicts=verdicts,
        marks=marks,
    )


def _switches_of(entry: FabricFinding, layout: Layout) -> list[str]:
    """Those at fault if they are on the fabric, and otherwise those at the cables' ends."""
    own = [guid for guid in entry.switches if guid in layout.tiles]
    return own or [end.guid for ends in entry.cables for end in ends if end.guid in layout.tiles]


def _lines(cables: Sequence[Cable], layout: Layout) -> list[Line]:
    lines = []
    for ends in cables:
        guids = sorted((end.guid for end in ends if end.guid in layout.tiles), key=lambda guid: layout.tiles[guid].y)
        if not guids:
            continue
        upper, block = layout.tiles[guids[0]], layout.block_of[guids[0]]
        start, gap = (upper.middle[0], upper.y + TILE_HEIGHT), block.y + block.height + BETWEEN_BANDS / 2
        if len(guids) == 1:
            lines.append(Line(start, (start[0], gap)))
            continue
        lower = layout.tiles[guids[1]]
        if lower.y > gap:
            end = lower.middle[0], lower.y
            crossing = start[0] + (end[0] - start[0]) * (gap - start[1]) / (end[1] - start[1]), gap
        else:
            end = lower.middle[0], lower.y + TILE_HEIGHT
            crossing = (start[0] + end[0]) / 2, gap
        lines.append(Line(start, crossing, end))
    return lines


def _free_spot(wanted: Point, marks: Sequence[Mark]) -> Point:
    x, y = wanted
    step = _BADGE if x < WIDTH / 2 else -_BADGE
    while any(abs(x - mark.badge[0]) < _BADGE - 1 and abs(y - mark.badge[1]) < _BADGE - 1 for mark in marks):
        x += step
    return x, y


def _ribbons(fabric: Fabric, layout: Layout) -> list[Ribbon]:
    between: Counter[tuple[Box, Box]] = Counter()
    for link in fabric.links:
        one, other = (layout.block_of.get(end.guid) for end in link.ends)
        if one and other and one.y != other.y:
            between[(one, other) if one.y < other.y else (other, one)] += 1
    most = {upper.y: links for (upper, _), links in reversed(between.most_common())}
    pairs = [pair for pair, links in between.items() if links >= _LEAST_SHARE_OF_A_RIBBON * most[pair[0].y]]
    return [_ribbon(upper, lower, between[upper, lower], pairs) for upper, lower in pairs]


def _ribbon(upper: Box, lower: Box, links: int, pairs: Sequence[tuple[Box, Box]]) -> Ribbon:
    """The blocks below one block share its width."""
    siblings = sorted((below for above, below in pairs if above == upper), key=lambda block: block.x)
    share = upper.width / len(siblings)
    left, top = upper.x + siblings.index(lower) * share, upper.y + upper.height
    corners = [(left + 6, top), (left + share - 6, top), (lower.x + lower.width - 6, lower.y), (lower.x + 6, lower.y)]
    return Ribbon(corners, links, (lower.middle[0], lower.y - 9))


def _title(fabric: Fabric, guid: str) -> str:
    node = fabric.nodes[guid]
    return " · ".join(filter(None, [node.name, position(node), counted(len(fabric.peers[guid]), "link")]))
