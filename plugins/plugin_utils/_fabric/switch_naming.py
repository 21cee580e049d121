"""Match a switch sheet with the switches that a discovery found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._core.errors import FleetError
from ...module_utils._core.names import some_of
from ...module_utils._fabric.labels import switch_name
from ...module_utils._fabric.model import Fabric
from .labelling import label_switches
from .switch_sheet import SwitchRow


class Naming:
    def __init__(self, fabric: Fabric, rows: Sequence[SwitchRow]) -> None:
        self._fabric, self._rows = fabric, rows
        listed = {row.guid for row in rows}
        found = {guid for node in fabric.switches for guid in (node.guid, node.system_guid)}
        self.not_on_fabric = [row for row in rows if row.guid not in found]
        self._listed = [node for node in fabric.switches if not listed.isdisjoint([node.guid, node.system_guid])]
        unlisted = (node for node in fabric.switches if listed.isdisjoint([node.guid, node.system_guid]))
        self.not_in_sheet = {node.chassis: node.description for node in unlisted}
        """A description by GUID, with one for a whole chassis."""

    def by_chip(self) -> dict[str, str]:
        """For a node name map. A switch that is off has its line too, and so its name once it is on."""
        labelled = Fabric({node.guid: replace(node) for node in self._listed}, [])
        label_switches(labelled, self._rows)
        names = {row.guid: row.name for row in self.not_on_fabric}
        return {**names, **{node.guid: node.name for node in labelled.switches}}

    def perhaps_unseen(self) -> list[str]:
        """The names of the switches of which the discovery may have missed a chip."""
        return [row.name for row in (self._rows if self._fabric.gaps else self.not_on_fabric)]

    def by_system(self) -> dict[str, str]:
        """For UFM, which names a chassis as a whole."""
        chips = Counter(node.system_guid for node in self._fabric.switches)
        rows = {row.guid: row for row in self._rows}
        names = {}
        for node in self._listed:
            system = node.chassis
            row = rows.get(node.guid) or rows[system]
            if row.guid != system and chips[system] > 1:
                raise FleetError(
                    f"Row {row.row} of the switch sheet gives one chip of a chassis, which UFM names as a whole. "
                    f"Give the chassis one row, with the GUID {system}."
                )
            names[system] = row.name
        return names

    def remarks(self) -> list[str]:
        absent = "not seen" if self._fabric.gaps else "not on the fabric"
        remarks = [f"The discovery was partial: {self._fabric.gaps[0]}"] if self._fabric.gaps else []
        if self.not_on_fabric:
            remarks.append(f"In the sheet but {absent}: {some_of([row.name for row in self.not_on_fabric])}.")
        if self.not_in_sheet:
            remarks.append(f"Not in the sheet: {some_of(self.not_in_sheet)}.")
        taken = {switch_name(description) for description in self.not_in_sheet.values()}
        if twice := [row.name for row in self._rows if row.name in taken]:
            remarks.append(f"A switch that is not in the sheet has the same name, so add it: {some_of(twice)}.")
        return remarks
