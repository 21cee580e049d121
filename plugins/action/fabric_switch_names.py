# Copyright: The gpufleet.cluster maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.fabric import SOURCE_OPTIONS
from ..module_utils._core.errors import FleetError
from ..module_utils._core.wording import counted
from ..module_utils._fabric.connection import UFM
from ..module_utils._fabric.model import Fabric
from ..module_utils._fabric.name_map import names_in
from ..plugin_utils._fabric.action import FabricAction
from ..plugin_utils._fabric.switch_naming import Naming
from ..plugin_utils._fabric.switch_sheet import read_switch_sheet

ARGUMENT_SPEC: dict[str, Any] = {
    **SOURCE_OPTIONS,
    "switch_sheet": {"type": "path", "required": True},
    "switch_name_format": {"type": "str"},
}


class ActionModule(FabricAction):
    argument_spec = ARGUMENT_SPEC

    def perform(self) -> dict[str, Any]:
        rows = read_switch_sheet(self.params["switch_sheet"], self.params["switch_name_format"])
        fabric = self.discover()
        if not fabric.switches:
            raise FleetError(" ".join(["No switch was found, so none was named.", *fabric.gaps]))
        naming = Naming(fabric, rows)
        renamed, diff = self._in_ufm(naming) if self.connection.source == UFM else self._in_map(naming, fabric)
        changed = diff["before"] != diff["after"]
        headline = f"{counted(len(renamed), 'name')} {'to change' if self.check_mode else 'changed'}."
        return {
            "changed": changed,
            "msg": " ".join([headline, *naming.remarks()]),
            "renamed": sorted(renamed, key=lambda entry: entry["name"]),
            "not_on_fabric": [{"row": row.row, "guid": row.guid, "name": row.name} for row in naming.not_on_fabric],
            "not_in_sheet": [{"guid": guid, "description": text} for guid, text in sorted(naming.not_in_sheet.items())],
            "complete": not fabric.gaps,
            **({"diff": diff} if changed and self._task.diff else {}),
        }

    def _in_ufm(self, naming: Naming) -> tuple[list[dict[str, Any]], dict[str, str]]:
        names = naming.by_system()
        former = self.call("fabric_switch_names", names=names)
        before, after = ("".join(f"{guid} {shown[guid]}\n" for guid in sorted(former)) for shown in (former, names))
        renamed = [{"guid": guid, "name": names[guid], "was": was} for guid, was in former.items()]
        return renamed, _diff("switch names in UFM", before, after)

    def _in_map(self, naming: Naming, fabric: Fabric) -> tuple[list[dict[str, Any]], dict[str, str]]:
        names = naming.by_chip()
        path, before, after = self.call("fabric_switch_names", names=names, unseen=naming.perhaps_unseen())
        old, new = names_in(before), names_in(after)
        was = {**{node.guid: node.description for node in fabric.switches}, **old}
        renamed = [
            {"guid": guid, "name": new[guid], "was": was.get(guid)} for guid in names if old.get(guid) != new[guid]
        ]
        return renamed, _diff(path, before, after)


def _diff(header: str, before: str, after: str) -> dict[str, str]:
    return {"before_header": header, "before": before, "after_header": header, "after": after}
