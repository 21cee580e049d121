"""Read the fabric with infiniband-diags, or from what ibnetdiscover once printed."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..._core.commands import MOST_OUTPUT, CommandTimeoutError
from ..._core.errors import FleetError
from ..._core.saved_text import SavedText
from ..._core.sizes import SizeLimit
from ..connection import Connection
from ..model import INACTIVE, Fabric
from .ibnetdiscover import complaints_in, parse_discovery
from .managers import find_managers, find_routing
from .port_states import parse_port_states
from .tools import run_tool

NODE_NAME_MAP = "/etc/opensm/ib-node-name-map"
SAVED_DISCOVERY = SizeLimit(MOST_OUTPUT, "Check that it holds what one run of ibnetdiscover printed.")


def read_saved_discovery(connection: Connection) -> Fabric:
    path = Path(str(connection.path)).expanduser().absolute()
    try:
        return parse_discovery(SAVED_DISCOVERY.joined(SavedText(path).blocks()))
    except FleetError as error:
        raise FleetError(f"{path}: {error}") from None


def discover_with_diags(connection: Connection) -> Fabric:
    names = connection.node_name_map or NODE_NAME_MAP
    naming = ["--node-name-map", names] if Path(names).exists() else []
    try:
        answer = run_tool(connection, "ibnetdiscover", *naming).checked()
    except CommandTimeoutError as error:
        return Fabric({}, [], gaps=[f"{error} Look for a mute switch, or raise the timeout."])
    fabric = parse_discovery(answer.stdout)
    fabric.gaps += complaints_in(answer.stderr.splitlines())
    try:
        fabric.managers = find_managers(connection, fabric)
        fabric.routing = find_routing(connection, fabric)
    except FleetError as error:
        fabric.gaps.append(str(error))
    try:
        return _with_port_states(connection, fabric)
    except FleetError as error:
        return replace(fabric, gaps=[*fabric.gaps, f"The links' states are not known. {error}"])


def _with_port_states(connection: Connection, fabric: Fabric) -> Fabric:
    answer = run_tool(connection, "iblinkinfo", "--line", "--switches-only").checked()
    states = parse_port_states(answer.stdout)
    links, unseen = [], 0
    for link in fabric.links:
        seen = [states[end] for end in link.ends if end in states]
        unseen += not seen and any(fabric.nodes[end.guid].is_switch for end in link.ends)
        links.append(link if all(state.is_active for state in seen) else link._replace(state=INACTIVE))

    gaps = fabric.gaps or complaints_in(answer.stderr.splitlines())
    if unseen and not gaps:
        gaps = [f"The fabric changed while it was read: iblinkinfo lacks {unseen} of ibnetdiscover's links. Run again."]
    disabled = sorted(end for end, state in states.items() if state.is_disabled and end.guid in fabric.nodes)
    return replace(fabric, links=links, disabled_ports=disabled, gaps=gaps)
