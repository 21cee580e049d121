"""Add to a discovery what only the site knows: the switches' names, and where everything stands."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...module_utils._core.errors import FleetError
from ...module_utils._fabric.model import Fabric, Node
from .._fleet.variables import HostVariables
from .switch_sheet import SwitchRow

_CHIP_OF_A_CHASSIS = re.compile(r"/[LS]\d+/U\d+$")
_ADDRESS = re.compile(r"[\d.]+")


class InventoryHost(NamedTuple):
    rack: str | None = None
    unit: int | None = None
    rails: Sequence[str] = ()
    """Its compute adapters. The graph has only those with a link."""

    @classmethod
    def of(cls, host: HostVariables) -> InventoryHost:
        unit, rails = host.text("node_unit") or "", host.get("infiniband_adapters") or host.profile.fabric.adapters
        return cls(host.text("node_rack"), int(unit) if unit.isdecimal() else None, rails)


def label_switches(fabric: Fabric, rows: Sequence[SwitchRow]) -> None:
    by_guid = {row.guid: row for row in rows}
    chips = Counter(node.system_guid for node in fabric.switches)
    for node in fabric.switches:
        row = by_guid.get(node.guid) or by_guid.get(node.system_guid or "")
        if row is None:
            continue
        node.name, node.rack, node.unit = row.name, row.rack, row.unit
        if row.guid == node.system_guid and chips[node.system_guid] > 1:
            slot = _CHIP_OF_A_CHASSIS.search(node.description)
            node.name += slot[0] if slot else f"/{node.guid}"


def label_hosts(fabric: Fabric, names: Iterable[str], variables_of: Callable[[str], HostVariables]) -> None:
    """An adapter gives its host's short name, in any case. It gets the inventory's name in place of that."""
    claims = defaultdict(list)
    for name in names:
        claims[short_name(name).casefold()].append(name)
    adapters = defaultdict(list)
    for node in fabric.nodes.values():
        if node.host and len(claimants := claims.get(short_name(node.host).casefold(), [])) == 1:
            adapters[claimants[0]].append(node)
    for name, nodes in adapters.items():
        try:
            _label_adapters(nodes, variables_of(name))
        except FleetError as error:
            raise FleetError(f"{name}: {error}") from None


def short_name(name: str) -> str:
    return name if _ADDRESS.fullmatch(name) else name.partition(".")[0]


def _label_adapters(nodes: list[Node], host: HostVariables) -> None:
    rack, unit, rails = InventoryHost.of(host)
    for node in nodes:
        node.name = host.name + node.name.removeprefix(node.host or "")
        node.host, node.rack, node.unit = host.name, rack, unit
        node.rail = rails.index(node.device) if node.device and node.device in rails else None
