"""Which hosts a new run takes, and what the inventory and the ledger know of them."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ....module_utils._core.durations import DAY
from ....module_utils._core.errors import FleetError
from ....module_utils._fabric.model import Fabric
from ..._fleet.variables import HostVariables
from ..._report.text import duration
from ..._sweep.settings import host_settings
from ..._sweep.visit import blank_for
from ..settings import AcceptSettings, read_tools
from .state import Node

_ADDRESS_VARIABLES = ("accept_address", "fabric_burn_in_address", "node_address", "ansible_ssh_host", "ansible_host")

Look = Callable[[Sequence[str]], Mapping[str, str]]
"""Why, by host, of those that would not be taken now."""


@dataclass
class Selection:
    hosts: list[str]
    left: dict[str, str] = field(default_factory=dict)
    """Why, by host. They are not in the report."""


def select(
    names: Sequence[str], settings: AcceptSettings, tested_at: Mapping[str, float], taken: Mapping[str, str], now: float
) -> Selection:
    """`taken` says why, by host, of those that a person, site.yml or another run has."""
    if not settings.is_routine:
        return Selection(list(names))
    days = settings.if_older_than_days or 0
    left = {name: taken[name] for name in names if name in taken}
    recent = (name for name in names if name in tested_at and now - tested_at[name] < days * DAY)
    left.update(dict.fromkeys(recent, f"It was tested in the last {duration(days * DAY)}."))
    # By lot, or servers that end as not tested every time would always come first, and keep the others out.
    due = [name for name in names if name not in left]
    random.Random(now).shuffle(due)
    return Selection(due, left)


def ration(selection: Selection, at_most: str | None, fleet_size: int, look: Look) -> Selection:
    """Take the first that are idle. Busy ones would otherwise take every place, week after week."""
    if at_most is None:
        return selection
    most = max(1, math.floor(float(at_most[:-1]) * fleet_size / 100)) if at_most.endswith("%") else int(at_most)
    taken: list[str] = []
    left, waiting = dict(selection.left), list(selection.hosts)
    while waiting and len(taken) < most:
        # Asking a few more than are needed saves rounds in a busy fleet.
        batch, waiting = waiting[: 4 * most], waiting[4 * most :]
        left.update(refused := look(batch))
        taken += [name for name in batch if name not in refused]
    left.update(dict.fromkeys([*taken[most:], *waiting], "accept_at_most leaves it for a later run."))
    return Selection(taken[:most], left)


def node_of(host: HostVariables, leaves: Mapping[str, str]) -> Node:
    """A mistake in a host's variables costs only that host its tests."""
    node = Node(host.name, leaf=leaves.get(host.name))
    try:
        place = blank_for(host)
        node.rack, node.unit, node.serial = place.rack, place.unit, host.text("node_serial")
        node.profile = host.text("node_profile")
        node.address = host.first_text(*_ADDRESS_VARIABLES) or host.name
        host_settings(host)
        read_tools(host.get)
    except FleetError as error:
        node.lose(str(error))
    return node


def leaves_of(fabric: Fabric) -> dict[str, str]:
    """By host, the switch of its first adapter. Hosts that share it are neighbours on every rail."""
    adapters = (node for node in fabric.nodes.values() if node.host and node.is_host_adapter)
    leaves: dict[str, str] = {}
    for adapter in sorted(adapters, key=lambda node: (node.rail is None, node.rail, node.device or "")):
        for end in fabric.peers[adapter.guid].values():
            leaves.setdefault(adapter.host or "", fabric.nodes[end.guid].name or end.guid)
    return leaves
