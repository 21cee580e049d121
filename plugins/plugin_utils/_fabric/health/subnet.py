"""Judge the fabric as a whole, and say what could not be seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....module_utils._core.findings import Finding
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import port_name
from ....module_utils._fabric.look import COUNTERS, Look
from ....module_utils._fabric.model import ISOLATED, End, Fabric
from ....module_utils._fabric.port_counters import LINK_DOWNED, SYMBOL_ERRORS
from ..findings import FabricFinding
from . import symptoms
from .history import WHOLE, History

_INCIDENTS = {
    symptoms.MANAGER_CHANGED: "The subnet manager has failed over, or was down. Look at its log.",
    symptoms.EVENTS_LOST: "UFM's log no longer reached back to the last look, so events were missed. Look more often.",
    symptoms.UNPLACED: "UFM reports a fault on a port that could not be found in the fabric. Look at its Events page.",
}
_MOST_NAMED = 10


def master_of(fabric: Fabric) -> End | None:
    return next((manager.end for manager in fabric.managers if manager.is_master), None)


def partial_discovery(fabric: Fabric, absent_switches: Sequence[str] = ()) -> Finding:
    message = f"The discovery is incomplete, so what it lacks is unknown. {fabric.gaps[0]}"
    unseen = [f"Not seen this time: {', '.join(absent_switches[:_MOST_NAMED])}"] if absent_switches else []
    return symptoms.PARTIAL.at("discovery", message, [*unseen, *fabric.gaps[1:]])


@dataclass(frozen=True)
class SubnetJudge:
    history: History
    fabric: Fabric
    look: Look
    routing_engines: Sequence[str]

    def findings(self) -> Iterator[FabricFinding]:
        yield from map(FabricFinding, (*self._visibility(), *self._routing(), *self._incidents()))
        for host in sorted(self.history.incidents):
            if incident := self.history.incident(host, symptoms.HOST_FLAPPING):
                message = f"{host}: {incident.text} Look at the host, and not at its cables."
                yield FabricFinding(symptoms.HOST_FLAPPING.at(host, message), hosts=[host])

    @property
    def _lacks_a_manager(self) -> bool:
        return bool(self.fabric.links) and master_of(self.fabric) is None

    def _visibility(self) -> Iterator[Finding]:
        """One cause hides many things, and is one finding."""
        unread = {**dict(self._unread_counters()), **self.look.unread}
        if self._lacks_a_manager:
            # The discovery knows whether there is none, or whether it could not tell.
            *others, reason = self.fabric.gaps or ["Start OpenSM or UFM."]
            message = f"No subnet manager is known to be at work, so the links' health is unknown. {reason}"
            yield symptoms.NO_MANAGER.at("subnet manager", message, others)
        elif self.fabric.gaps:
            absent = [node.name for node in self.history.nodes.values() if self._is_an_absent_switch(node.guid)]
            finding = partial_discovery(self.fabric, absent)
            yield symptoms.PARTIAL.at(finding.component, finding.message, [*finding.evidence, *unread.values()])
        elif unread:
            message = f"The {' and the '.join(unread)} could not all be read. {next(iter(unread.values()))}"
            yield symptoms.UNREAD.at(", ".join(unread), message, [*list(unread.values())[1:], *self._silent_ports()])

    def _is_an_absent_switch(self, guid: str) -> bool:
        return self.history.nodes[guid].is_switch and guid not in self.fabric.nodes

    def _unread_counters(self) -> Iterator[tuple[str, str]]:
        if silent := self._silent_ends():
            reasons = self.look.counters.gaps or ["Run again, and then look at the nodes in the evidence."]
            yield COUNTERS, " ".join([f"{counted(len(silent), 'port')} gave no counters.", *reasons])

    def _silent_ends(self) -> list[End]:
        """Nothing is routed over an isolated link, not even a query."""
        links = (self.fabric.link_at.get(ends[0]) for ends in self.history.cables)
        ends = (end for link in links if link and link.state != ISOLATED for end in link.ends)
        value = self.look.counters.value
        return [end for end in ends if value(end, SYMBOL_ERRORS) is None or value(end, LINK_DOWNED) is None]

    def _silent_ports(self) -> list[str]:
        ends = self._silent_ends() if self.look.counters.ports else []
        return [f"No counters from {port_name(self.fabric, end)}" for end in ends[:_MOST_NAMED]]

    def _routing(self) -> Iterator[Finding]:
        engine, wanted = self.fabric.routing, self.routing_engines
        if engine and wanted and engine not in wanted:
            yield symptoms.ROUTING.at(
                "routing",
                f"The routes come from {engine}, not {' or '.join(wanted)}. If the manager is meant to use it, set "
                f"fabric_routing_engines to [{engine}]. Otherwise it fell back, which can leave most uplinks unused: "
                "its log says why, and a root file usually mends it.",
            )

    def _incidents(self) -> Iterator[Finding]:
        for symptom, message in _INCIDENTS.items():
            incident = self.history.incident(WHOLE, symptom)
            if incident and not (symptom is symptoms.MANAGER_CHANGED and self._lacks_a_manager):
                component = "subnet manager" if symptom is symptoms.MANAGER_CHANGED else "events"
                yield symptom.at(component, message, [incident.text])
