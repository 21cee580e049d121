"""What earlier looks saw: the counters' totals, how they rose, what happened, and which nodes there were."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ....module_utils._core.durations import DAY
from ....module_utils._core.errors import FleetError
from ....module_utils._core.stored import StoredDocument
from ....module_utils._fabric.graph import cable_from
from ....module_utils._fabric.model import Cable, End, Fabric, Link, Node
from ....module_utils._fabric.ufm.event_log import Cursor
from ..symptom import Symptom
from .rises import Rise, with_rise
from .symptoms import BY_CODE

_VERSION = 1
_KEPT_WHILE_ABSENT = 30 * DAY
EVENT_DOWNS = "events"
"""The series of downs in UFM's log. The counters tell of the same ones, so the two are never added."""
WHOLE = "fabric"
"""The subject of what has happened to no one node."""


class Totals(NamedTuple):
    at: float
    values: dict[str, int]


class Incident(NamedTuple):
    """The latest of its kind."""

    at: float
    text: str


@dataclass
class CableHistory:
    seen_at: float
    totals: list[Totals | None] = field(default_factory=lambda: [None, None])
    rises: list[dict[str, list[Rise]]] = field(default_factory=lambda: [{}, {}])
    """For each end, by counter."""
    incidents: dict[str, Incident] = field(default_factory=dict)
    """By the symptom's code."""
    before_zeros: list[Totals | None] = field(default_factory=lambda: [None, None])
    """For an end whose counters have all just fallen to zero: its totals until then, which may come back."""

    def add(self, side: int, series: str, rise: Rise) -> None:
        self.rises[side][series] = with_rise(self.rises[side].get(series, []), rise)

    def forget_until(self, moment: float) -> None:
        for side, by_series in enumerate(self.rises):
            kept = {series: [rise for rise in rises if rise.end > moment] for series, rises in by_series.items()}
            self.rises[side] = {series: rises for series, rises in kept.items() if rises}
        self.incidents = {code: incident for code, incident in self.incidents.items() if incident.at > moment}


@dataclass
class History:
    began_at: float | None = None
    looked_at: float | None = None
    origin: str = ""
    """Where the totals came from. UFM's differ from the hardware's."""
    cursor: Cursor | None = None
    master: End | None = None
    nodes: dict[str, Node] = field(default_factory=dict)
    """A switch stays until it is acknowledged."""
    absent: list[str] = field(default_factory=list)
    """The switches that a whole discovery has lacked, and that have not been seen since."""
    cables: dict[Cable, CableHistory] = field(default_factory=dict)
    incidents: dict[str, dict[str, Incident]] = field(default_factory=dict)
    """By a switch's GUID, a host's name or `WHOLE`, and then by the symptom's code."""

    def meet(self, fabric: Fabric, now: float) -> None:
        """A port that has another peer now starts anew."""
        self.nodes.update(fabric.nodes)
        self.cables = {
            ends: past
            for ends, past in self.cables.items()
            if all(fabric.link_at[end].ends == ends for end in ends if end in fabric.link_at)
        }
        for link in fabric.links:
            if all(node.is_switch or node.is_host_adapter for node in (fabric.nodes[end.guid] for end in link.ends)):
                self.cables.setdefault(link.ends, CableHistory(now)).seen_at = now

    def note(self, subject: str, symptom: Symptom, incident: Incident) -> None:
        self.incidents.setdefault(subject, {})[symptom.code] = incident

    def incident(self, subject: str, symptom: Symptom) -> Incident | None:
        return self.incidents.get(subject, {}).get(symptom.code)

    def forget_until(self, moment: float) -> None:
        for past in self.cables.values():
            past.forget_until(moment)
        recent = {
            subject: {code: incident for code, incident in incidents.items() if incident.at > moment}
            for subject, incidents in self.incidents.items()
        }
        self.incidents = {subject: incidents for subject, incidents in recent.items() if incidents}

    def forget_the_long_gone(self, fabric: Fabric, now: float) -> None:
        self.cables = {ends: past for ends, past in self.cables.items() if now - past.seen_at < _KEPT_WHILE_ABSENT}
        kept = fabric.nodes.keys() | {end.guid for ends in self.cables for end in ends}
        self.forget_nodes(guid for guid, node in self.nodes.items() if guid not in kept and not node.is_switch)

    def forget_nodes(self, guids: Iterable[str]) -> None:
        if gone := set(guids):
            self.nodes = {guid: node for guid, node in self.nodes.items() if guid not in gone}
            self.absent = [guid for guid in self.absent if guid not in gone]
            self.cables = {ends: past for ends, past in self.cables.items() if gone.isdisjoint(e.guid for e in ends)}

    def around(self, fabric: Fabric) -> Fabric:
        """The fabric with what it lacks now, so that a link which is down at this moment still has a name."""
        absent = [Link(ends, 0, "") for ends in self.cables if ends[0] not in fabric.link_at]
        return replace(fabric, nodes=dict(self.nodes), links=[*fabric.links, *absent])


def read_history(path: Path) -> History:
    data = StoredDocument(path, _VERSION).read()
    try:
        return _from_data(data) if data else History()
    except (AttributeError, KeyError, TypeError, ValueError):
        raise FleetError(f"{path} is damaged. Remove it, and the next run starts a new baseline.") from None


def write_history(path: Path, history: History) -> None:
    nodes = [vars(node) for node in history.nodes.values()]
    cables = [{"ends": ends, **vars(past)} for ends, past in history.cables.items()]
    StoredDocument(path, _VERSION).write({**vars(history), "nodes": nodes, "cables": cables}, indent=None)


def _from_data(data: Mapping[str, Any]) -> History:
    return History(
        began_at=float(data["began_at"]),
        looked_at=float(data["looked_at"]),
        origin=data["origin"],
        cursor=data["cursor"] and Cursor(*data["cursor"]),
        master=data["master"] and End(*data["master"]),
        nodes={node["guid"]: Node(**node) for node in data["nodes"]},
        absent=list(data["absent"]),
        cables={cable_from(entry["ends"]): _cable_from(entry) for entry in data["cables"]},
        incidents={subject: _incidents_from(entries) for subject, entries in data["incidents"].items()},
    )


def _cable_from(data: Mapping[str, Any]) -> CableHistory:
    return CableHistory(
        float(data["seen_at"]),
        [totals and Totals(*totals) for totals in data["totals"]],
        [{series: [Rise(*rise) for rise in rises] for series, rises in side.items()} for side in data["rises"]],
        _incidents_from(data["incidents"]),
        [totals and Totals(*totals) for totals in data.get("before_zeros", [None, None])],
    )


def _incidents_from(data: Mapping[str, Any]) -> dict[str, Incident]:
    return {BY_CODE[code].code: Incident(*entry) for code, entry in data.items()}
