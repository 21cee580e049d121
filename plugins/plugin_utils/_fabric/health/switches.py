"""Judge the switches: whether each is there, has restarted, and has the cooling and power that it needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted
from ....module_utils._fabric.labels import position
from ....module_utils._fabric.look import Look
from ....module_utils._fabric.model import Fabric, Node
from ....module_utils._fabric.sensors import OK, SwitchSensors
from ..findings import FabricFinding
from ..symptom import Symptom
from . import event_kinds, symptoms
from .history import History
from .limits import Limits
from .locating import Locator

_HARDWARE = {
    symptoms.HOT_SWITCH: ("UFM reports that it is hot.", "Check its fans and the airflow."),
    symptoms.FAN: ("UFM reports a failed fan.", "Replace the fan."),
    symptoms.SUPPLY: ("UFM reports a failed supply.", "Check the supply's cord and feed, and then replace it."),
    symptoms.MODULE: ("UFM reports a failed module.", "Reseat it, and then replace it."),
}
_HOSTS_WIDTH = 200


@dataclass(frozen=True)
class SwitchJudge:
    history: History
    fabric: Fabric
    known: Fabric
    look: Look
    limits: Limits

    def findings(self) -> Iterator[FabricFinding]:
        """A chassis is one switch, though each of its chips is a node."""
        alarms = self._alarms()
        for chips in _by_chassis(self.known.switches):
            present = [chip for chip in chips if chip.guid in self.fabric.nodes]
            if len(present) < len(chips) and not self.fabric.gaps:
                yield self._down([chip for chip in chips if chip not in present])
            if present:
                yield from self._rebooted(present)
                yield from self._hardware(chips, alarms)

    def _down(self, chips: list[Node]) -> FabricFinding:
        far_ends = (end for chip in chips for end in self.known.peers[chip.guid].values())
        cables = sorted({self.known.link_at[end].ends for end in far_ends})
        hosts = self.known.hosts_on(end for ends in cables for end in ends)
        finding = symptoms.SWITCH_DOWN.at(
            chips[0].name,
            f"{_named(chips)} is no longer in the fabric: it is off, or has stopped answering. Check its power. "
            f"If it was removed on purpose, run once with -e fabric_acknowledge={chips[0].guid}.",
            [
                *([f"It had {counted(len(cables), 'link')}."] if cables else []),
                *([f"These hosts had a link to it: {host_ranges(hosts, _HOSTS_WIDTH)}"] if hosts else []),
            ],
        )
        return FabricFinding(finding, cables, [chip.guid for chip in chips], rack=chips[0].rack, cut_off=hosts)

    def _rebooted(self, chips: list[Node]) -> Iterator[FabricFinding]:
        incidents = {chip.guid: self.history.incident(chip.guid, symptoms.REBOOTED) for chip in chips}
        if rebooted := [chip for chip in chips if incidents[chip.guid]]:
            message = (
                f"{_named(rebooted)} has restarted. Its cables are not to blame. If nobody did that, check its power."
            )
            evidence = [line for incident in incidents.values() if incident for line in incident.text.splitlines()]
            finding = symptoms.REBOOTED.at(rebooted[0].name, message, evidence)
            yield FabricFinding(finding, switches=[chip.guid for chip in rebooted], rack=chips[0].rack)

    def _hardware(self, chips: list[Node], alarms: dict[tuple[str, Symptom], list[str]]) -> Iterator[FabricFinding]:
        sensors = sensors_of(chips, self.look)
        seen = dict(self._faults_in(sensors)) if sensors else {}
        identity = [f"{key}: {value}" for key, value in sensors.identity.items()] if sensors else []
        for symptom, (reported, advice) in _HARDWARE.items():
            standing = [text for chip in chips for text in alarms.get((chip.guid, symptom), [])]
            past = [found.text for chip in chips if (found := self.history.incident(chip.guid, symptom))]
            if symptom in seen or standing or past:
                message = f"{_named(chips)}: {seen.get(symptom, reported)} {advice}"
                finding = symptom.at(chips[0].name, message, [*(standing or past), *identity])
                yield FabricFinding(finding, switches=[chip.guid for chip in chips], rack=chips[0].rack)

    def _faults_in(self, sensors: SwitchSensors) -> Iterator[tuple[Symptom, str]]:
        if (sensors.temperature or 0) > self.limits.switch_celsius:
            yield symptoms.HOT_SWITCH, f"It is at {sensors.temperature:g} C, above {self.limits.switch_celsius:g} C."
        for symptom, parts in ((symptoms.FAN, sensors.fans), (symptoms.SUPPLY, sensors.supplies)):
            if bad := [f"{name} is '{status}'" for name, status in parts.items() if status != OK]:
                yield symptom, f"The status of {' and of '.join(bad)}."

    def _alarms(self) -> dict[tuple[str, Symptom], list[str]]:
        alarms, locator = defaultdict(list), Locator(self.known)
        for alarm in self.look.alarms:
            if symptom := event_kinds.switch_symptom(alarm):
                for guid in locator.switches(alarm)[:1]:
                    alarms[guid, symptom].append(event_kinds.quoted(alarm, "alarm"))
        return alarms


def sensors_of(chips: list[Node], look: Look) -> SwitchSensors | None:
    guids = (guid for chip in chips for guid in (chip.guid, chip.system_guid))
    return next((look.sensors[guid] for guid in guids if guid and guid in look.sensors), None)


def _by_chassis(switches: list[Node]) -> list[list[Node]]:
    chassis = defaultdict(list)
    for node in switches:
        chassis[node.chassis].append(node)
    return list(chassis.values())


def _named(chips: list[Node]) -> str:
    others = f" and {counted(len(chips) - 1, 'more chip')}" if len(chips) > 1 else ""
    where = position(chips[0])
    return chips[0].name + others + (f" ({where})" if where else "")
