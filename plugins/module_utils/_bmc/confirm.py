"""Log in to a BMC that a search has turned up, and learn what the inventory lacks."""

from __future__ import annotations

from .._core.errors import FleetError
from .._core.steps import Step, Target
from .pxe_port import pxe_mac
from .server import serial_of
from .visit import Visit, visit_bmc


def confirm_step(target: Target, timeout: float) -> Step:
    return visit_bmc(target, _read, timeout, check_mode=True, if_change_required=lambda client, account_uri: Step())


def _read(visit: Visit) -> Step:
    result = {"serial": serial_of(visit.server.system)}
    if question := visit.target.fields["pxe"]:
        try:
            result["node_mac"] = pxe_mac(visit.server, question["interface"], question["bios"])
        except FleetError as error:
            # The address is worth keeping all the same.
            result["problem"] = str(error)
    return Step(result=result)
