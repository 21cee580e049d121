"""Find the subnet managers, and the routing that the master has chosen."""

from __future__ import annotations

import re
from pathlib import Path

from ..._core.errors import FleetError
from ..connection import Connection
from ..manager_log import find_log, read_end
from ..model import Fabric, Manager
from ..routing import routing_engine
from .tools import run_tool

_MASTER = re.compile(r"sm lid (\d+) .*SMINFO_MASTER")
_MANAGERS_LID = re.compile(r"EndPortLid\.+(\d+)")
_PORT_AT_START = re.compile(r"Setting IS_SM on port (0x[0-9a-f]{16})")
_PORT_IN_DEBIANS_NAME = re.compile(r"opensm\.(0x[0-9a-f]{16})\.log")


def find_managers(connection: Connection, fabric: Fabric) -> list[Manager]:
    """Raises unless all of them are known, since isolation must spare each one's link."""
    answer = run_tool(connection, "sminfo")
    master = _MASTER.search(answer.stdout)
    if not master:
        raise FleetError(f"No subnet manager is master. Start OpenSM or UFM. sminfo said: {answer.complaint}")
    master_lid = int(master[1])
    lids = {master_lid, *map(int, _MANAGERS_LID.findall(run_tool(connection, "saquery", "-s").checked().stdout))}
    if master_lid not in fabric.lids.values():
        raise FleetError(f"The subnet manager has LID {master_lid}, which the discovery did not find.")
    # A port that has just come from another subnet may still have a manager's LID, and then both count.
    return sorted(Manager(end, is_master=lid == master_lid) for end, lid in fabric.lids.items() if lid in lids)


def find_routing(connection: Connection, fabric: Fabric) -> str | None:
    log = find_log(connection)
    if log is None:
        return None
    # A quiet fabric is not routed again for weeks, in which the log is rotated.
    text = _end_of(log.with_name(f"{log.name}.1")) + _end_of(log)
    return routing_engine(text) if _is_the_masters(log.name, text, fabric) else None


def _is_the_masters(name: str, log: str, fabric: Fabric) -> bool:
    """A former master's log ends in its own last routing, and a host may run a manager for another fabric too."""
    masters = [manager.end for manager in fabric.managers if manager.is_master]
    if writers := _PORT_AT_START.findall(log) or _PORT_IN_DEBIANS_NAME.findall(name):
        return writers[-1] in [fabric.port_guid_of(end) for end in masters]
    return fabric.origin in masters


def _end_of(log: Path) -> str:
    try:
        return read_end(log)
    except OSError:
        return ""
